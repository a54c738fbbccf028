import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';
import type { Answer } from '../http/answer.ts';

const description = JSON.parse(readFileSync(new URL('fixtures/schemas.json', import.meta.url), 'utf8'));

// Ajv compiles a schema when it is first asked for, and keeps it.
const ajv = new Ajv({ strict: false, inlineRefs: false, validateSchema: false, code: { optimize: false } });
formats.default(ajv);
ajv.addFormat('repo.nwo', true);
for (const [name, schema] of Object.entries<object>(description.schemas)) ajv.addSchema(schema, name);

function schemaFor(operation: string, status: number): object | undefined {
  if (status < 300) return description.operations[operation]?.[status];
  return description.schemas[status === 422 ? 'validation-error' : 'basic-error'];
}

/** How an answer departs from GitHub's description of that operation, if it does. */
export function schemaViolation(operation: string, { status, json }: Answer): string | undefined {
  if (json === undefined) return undefined;
  const schema = schemaFor(operation, status);
  if (!schema) return `${operation} has no schema for ${status}; see scripts/extract-github-schemas.ts`;
  const validate = ajv.compile(schema);
  return validate(json)
    ? undefined
    : `${operation} answered ${status}, but ${ajv.errorsText(validate.errors)}`;
}
