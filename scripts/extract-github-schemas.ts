// Copies the response schemas of the operations that the GitHub stand-in serves out of GitHub's OpenAPI
// description. That package takes 400 MB, so it is no dependency. After adding a route:
//
//   npm install --prefix /tmp/openapi @octokit/openapi@24.0.0
//   npx tsx scripts/extract-github-schemas.ts /tmp/openapi/node_modules/@octokit/openapi
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { routes } from '../test/support/github/routes/index.ts';

type Schema = Record<string, unknown>;

const ANNOTATIONS = /^(description|title|examples?|default|deprecated|readOnly|discriminator|x-.*)$/;

const source = process.argv[2];
if (!source) {
  console.error('Usage: extract-github-schemas.ts <directory of the @octokit/openapi package>');
  process.exit(2);
}

const read = (path: string) => JSON.parse(readFileSync(join(source, path), 'utf8'));
const { paths, components } = read('generated/api.github.com.json');
const schemas: Record<string, Schema> = {};

// The description asks an installation's account to be a user and an enterprise at once. It is one or the other.
const { allOf: owners, ...account } = components.schemas.installation.properties.account;
components.schemas.installation.properties.account = { ...account, anyOf: owners };

function include(reference: string): string {
  const name = reference.replace('#/components/schemas/', '');
  if (!(name in schemas)) {
    schemas[name] = {}; // Ends the recursion for a schema that refers to itself.
    schemas[name] = toJsonSchema(components.schemas[name]);
  }
  return name;
}

function convertKeyword(keyword: string, value: unknown): unknown {
  if (keyword === '$ref') return include(String(value));
  if (['allOf', 'anyOf', 'oneOf'].includes(keyword)) return (value as Schema[]).map(toJsonSchema);
  if (keyword === 'properties') {
    const properties = Object.entries(value as Record<string, Schema>);
    return Object.fromEntries(properties.map(([name, schema]) => [name, toJsonSchema(schema)]));
  }
  const holdsSchema = ['items', 'additionalProperties'].includes(keyword) && typeof value === 'object';
  return holdsSchema ? toJsonSchema(value as Schema) : value;
}

/** OpenAPI's `nullable` is not JSON Schema, and Ajv understands it only beside a plain `type`. */
function toJsonSchema({ nullable, ...keywords }: Schema): Schema {
  const kept = Object.entries(keywords).filter(([keyword]) => !ANNOTATIONS.test(keyword));
  const schema = Object.fromEntries(
    kept.map(([keyword, value]) => [keyword, convertKeyword(keyword, value)]),
  );
  if (!nullable) return schema;
  const plain = schema.type && !['enum', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in schema);
  return plain ? { ...schema, type: [schema.type, 'null'] } : { anyOf: [schema, { type: 'null' }] };
}

function successSchemas(operation: string): Record<string, Schema> {
  const [method, path] = operation.split(' ');
  const responses = paths[path]?.[method.toLowerCase()]?.responses;
  if (!responses) throw new Error(`GitHub's description has no ${operation}. Check the route's spelling.`);
  return Object.fromEntries(
    Object.keys(responses).flatMap((status) => {
      const schema = status.startsWith('2') && responses[status].content?.['application/json']?.schema;
      return schema ? [[status, toJsonSchema(schema)]] : [];
    }),
  );
}

// Routes below `stand-in/` do what only GitHub itself can, and answer without a body.
const githubs = Object.keys(routes).filter((name) => !name.includes('/stand-in/'));
const operations = Object.fromEntries(githubs.map((name) => [name, successSchemas(name)]));
include('basic-error');
include('validation-error');

const target = new URL('../test/support/github/openapi/fixtures/', import.meta.url);
const origin = `@octokit/openapi ${read('package.json').version}`;
writeFileSync(new URL('schemas.json', target), `${JSON.stringify({ origin, operations, schemas })}\n`);
copyFileSync(join(source, 'LICENSE'), new URL('LICENSE', target));
console.log(`${Object.keys(operations).length} operations, ${Object.keys(schemas).length} schemas`);
