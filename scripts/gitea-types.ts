// Writes the types of Gitea's API that Steward uses, from the OpenAPI description of the pinned Gitea:
//
//   npx tsx scripts/gitea-types.ts
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { startGitea } from '../test/support/gitea/index.ts';

const folder = path.join(import.meta.dirname, '../src/platforms/gitea');
export const typesFile = path.join(folder, 'api-types.ts');

/** The definitions that the adapter names as `Api.Name`, with the fields whose names occur in it. */
export async function typesFrom({ info, definitions }): Promise<string> {
  const code = readdirSync(folder)
    .filter((name) => name !== path.basename(typesFile))
    .map((name) => readFileSync(path.join(folder, name), 'utf8'))
    .join('\n')
    .replace(/^ *(?:\/\/|\/?\*).*/gm, '');
  const words = new Set(code.match(/\w+/g));
  const names = new Set([...code.matchAll(/\bApi\.(\w+)/g)].map(([, name]) => name).sort());

  function typeOf(schema, isSent: boolean): string {
    const name = schema.$ref?.split('/').at(-1);
    if (name && definitions[name].type !== 'object') return typeOf(definitions[name], isSent);
    if (name && isSent) names.add(name);
    if (name) return names.has(name) ? name : 'object';
    // What is read may hold values that a later Gitea adds.
    if (schema.enum && isSent) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
    if (schema.type === 'array') return `(${typeOf(schema.items, isSent)} | null | undefined)[]`;
    if (schema.type === 'object') return `Record<string, ${typeOf(schema.additionalProperties, isSent)}>`;
    return schema.type === 'integer' ? 'number' : schema.type;
  }

  let text = `// Made by scripts/gitea-types.ts from the OpenAPI description of Gitea ${info.version} (${info.license.name} licence).\n`;
  for (const name of names) {
    const fields = Object.entries(definitions[name].properties)
      .filter(([field]) => words.has(field))
      .map(([field, schema]) => `${field}?: ${typeOf(schema, /^(Create|Merge)/.test(name))} | null;`);
    text += `\nexport interface ${name} {\n${fields.join('\n')}\n}\n`;
  }
  return format(text, { ...(await resolveConfig(typesFile)), filepath: typesFile });
}

if (process.argv[1] === import.meta.filename) {
  const gitea = await startGitea();
  try {
    writeFileSync(typesFile, await typesFrom(await gitea.description()));
  } finally {
    await gitea.close();
  }
}
