// The OpenAPI document, made from the schemas that check each request.
import { z } from 'zod';
import { downloads, operations } from '../../app/operations/index.ts';
import type { OperationHead } from '../../app/operations/operation.ts';
import {
  apiRoot,
  errorBody,
  type ErrorCode,
  errorKinds,
  hasBody,
  longestKey,
  pathFields,
} from './contract.ts';
import { streamEvent, streamEvents } from './events.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

interface DescribedRoute {
  readonly head: OperationHead;
  readonly mediaType: string;
  readonly output: z.ZodType;
  readonly takesKey?: boolean;
}

export const getOpenApi: OperationHead = {
  name: 'getOpenApi',
  summary: 'This document',
  method: 'GET',
  path: '/openapi.json',
  scope: 'repositories',
  access: 'read',
  input: z.strictObject({}),
};

const json = 'application/json';

const whoMay = {
  repositories: 'A token that is limited to repositories reaches only those.',
  service: 'A token that is limited to repositories is refused.',
  operator: "It takes the panel's token, and no named one.",
};

const header = (name: string, description: string): object => ({
  ...{ name, in: 'header', description },
  schema: { type: 'string', minLength: 1, maxLength: longestKey },
});

export function openApiDocument(): object {
  const routes: DescribedRoute[] = [
    ...operations.map((head) => ({
      ...{ head, mediaType: json, output: head.output },
      takesKey: head.access === 'write' && !head.answersWithSecret,
    })),
    ...downloads.map((head) => ({ head, mediaType: head.mediaType, output: z.string() })),
    { head: streamEvents, mediaType: 'text/event-stream', output: streamEvent },
    { head: getOpenApi, mediaType: json, output: z.looseObject({}) },
  ];
  const schemas: Record<string, unknown> = {};
  const convert = (schema: z.ZodType, io: 'input' | 'output'): JsonSchema =>
    toJsonSchema(schema, io, schemas);
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const { head, mediaType, output } = route;
    const success = {
      description: 'Success.',
      content: { [mediaType]: { schema: convert(output, 'output') } },
    };
    (paths[apiRoot + head.path] ??= {})[head.method.toLowerCase()] = {
      operationId: head.name,
      summary: head.summary,
      description: whoMay[head.scope],
      tags: [/\w+/.exec(head.path)?.[0]],
      ...describeRequest(route, convert(head.input, 'input')),
      responses: { [head.status ?? 200]: success, ...describeErrors(route) },
    };
  }
  const content = { [json]: { schema: convert(errorBody, 'output') } };
  const responses = Object.entries(errorKinds).map(
    ([code, { when }]) => [code, { description: when, content }] as const,
  );
  return {
    openapi: '3.1.0',
    info: { title: 'Steward', version: '1', description: 'An answer may gain fields in a later release.' },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: Object.fromEntries(responses),
      schemas,
    },
  };
}

function describeRequest(
  { head, takesKey }: DescribedRoute,
  { properties = {}, required = [] }: JsonSchema,
): object {
  const inPath = pathFields(head);
  const isInBody = (name: string): boolean => hasBody(head) && !inPath.includes(name);
  const fields = Object.entries(properties);
  const parameters: object[] = fields
    .filter(([name]) => !isInBody(name))
    .map(([name, schema]) => ({
      ...{ name, in: inPath.includes(name) ? 'path' : 'query', required: required.includes(name) },
      description: typeof schema === 'object' ? schema.description : undefined,
      schema,
    }));
  if (takesKey)
    parameters.push(header('Idempotency-Key', 'A repeat with it gets the first answer, and does nothing.'));
  if (head === streamEvents) parameters.push(header('Last-Event-ID', 'Go on after that event.'));

  const inBody = fields.filter(([name]) => isInBody(name));
  if (inBody.length === 0) return { parameters };
  const needed = required.filter(isInBody);
  const schema = {
    type: 'object',
    properties: Object.fromEntries(inBody),
    required: needed,
    additionalProperties: false,
  };
  return { parameters, requestBody: { required: needed.length > 0, content: { [json]: { schema } } } };
}

function describeErrors({ head, takesKey }: DescribedRoute): Record<string, object> {
  const codes: ErrorCode[] = [
    'invalid',
    'unauthorized',
    'forbidden',
    'not_found',
    'conflict',
    'too_many_requests',
    'internal',
  ];
  if (hasBody(head)) codes.push('too_large');
  if (takesKey) codes.push('key_reused');
  return Object.fromEntries(
    codes.map((code) => [errorKinds[code].status, { $ref: `#/components/responses/${code}` }]),
  );
}

/** The schemas that have an `id` go to `named`, and are referred to. */
function toJsonSchema(schema: z.ZodType, io: 'input' | 'output', named: Record<string, unknown>): JsonSchema {
  // The wrapper makes a named schema a reference even where it is the whole.
  const { properties, $defs } = z.toJSONSchema(z.object({ whole: schema }), {
    io,
    unrepresentable: 'any',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      // A client must not break on a field that a later release adds.
      if (io === 'output' && jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
    },
  });
  Object.assign(named, relinked($defs));
  const whole = relinked(properties?.whole);
  return typeof whole === 'object' ? whole : {};
}

/** Points references at the document's components, in place. */
function relinked<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if ('$ref' in value && typeof value.$ref === 'string')
    value.$ref = value.$ref.replace('#/$defs/', '#/components/schemas/');
  Object.values(value).forEach(relinked);
  return value;
}
