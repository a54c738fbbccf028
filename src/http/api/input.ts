// Gathers an operation's input from a request's path, and from its query or its body.
import type { HonoRequest } from 'hono';
import { z } from 'zod';
import { type OperationHead, parseInput } from '../../app/operations/operation.ts';
import { oneLine } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import { ApiError, hasBody, largestBody, longestKey, pathFields } from './contract.ts';

type InputFields = Record<string, unknown>;

export async function readOperationInput<Input extends z.ZodObject>(
  request: HonoRequest,
  operation: OperationHead<Input>,
): Promise<z.output<Input>> {
  const read = (field: string, values: readonly string[]): [string, unknown] => [
    field,
    fromText(operation.input, field, values),
  ];
  const query = Object.entries(request.queries()).map(([field, values]) => read(field, values));
  if (hasBody(operation) && query.length > 0)
    throw new ApiError(
      'invalid',
      `A ${operation.method} takes no query. Send its fields as JSON in the body.`,
    );
  const given = hasBody(operation) ? await jsonBody(request) : Object.fromEntries(query);
  const inPath = pathFields(operation).map((field) => read(field, [request.param(field) ?? '']));
  const [twice] = inPath.find(([field]) => Object.hasOwn(given, field)) ?? [];
  if (twice) throw new ApiError('invalid', `"${twice}" is part of the path. Give it only there.`);
  return parseInput(operation.input, { ...given, ...Object.fromEntries(inPath) });
}

/** Some clients put it in quotes, as a structured header's string. */
export function parseIdempotencyKey(header: string | undefined): string | undefined {
  const key = header?.replace(/^"(.*)"$/, '$1');
  if (key === undefined || (key !== '' && key.length <= longestKey)) return key;
  throw new ApiError('invalid', `An Idempotency-Key has 1 to ${longestKey} characters. A UUID will do.`);
}

/** A URL holds only text. What does not read as its field's type stays text, for the schema to refuse. */
function fromText({ shape }: z.ZodObject, field: string, values: readonly string[]): unknown {
  const type = withoutWrappers(Object.hasOwn(shape, field) ? shape[field] : undefined);
  if (type instanceof z.ZodArray) return values;
  const [text = '', ...others] = values;
  if (others.length > 0)
    throw new ApiError('invalid', `"${oneLine(field, 100)}" is given twice. Give it once.`);
  if (type instanceof z.ZodNumber && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (type instanceof z.ZodBoolean && /^(true|false|1|0|)$/i.test(text)) return !/^(false|0)$/i.test(text);
  return text;
}

function withoutWrappers(type: unknown): unknown {
  return type instanceof z.ZodOptional || type instanceof z.ZodDefault
    ? withoutWrappers(type.unwrap())
    : type;
}

/** Whatever `Content-Type` says, since `curl -d` calls JSON a form. */
async function jsonBody(request: HonoRequest): Promise<InputFields> {
  const bytes = await bodyBytes(request);
  let body: unknown;
  try {
    // JSON can escape half of a character, which a model's provider would refuse.
    body = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes) || '{}', (_, value: unknown) =>
      typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\uFFFD') : value,
    );
  } catch (error) {
    throw new ApiError('invalid', `The body is not JSON in UTF-8: ${oneLine(messageOf(error), 200)}`);
  }
  if (typeof body === 'object' && body !== null && !Array.isArray(body)) return { ...body };
  throw new ApiError('invalid', 'The body must be a JSON object.');
}

async function bodyBytes(request: HonoRequest): Promise<Buffer> {
  const tooLarge = (): ApiError =>
    new ApiError(
      'too_large',
      `The body has more than ${largestBody} bytes, so nothing was done. Shorten it.`,
    );
  if (Number(request.header('content-length')) > largestBody) throw tooLarge();
  const reader: ReadableStreamDefaultReader<Uint8Array> | undefined = request.raw.body?.getReader();
  const chunks: Uint8Array[] = [];
  for (let size = 0; ;) {
    const piece = await reader?.read().catch(() => {
      throw new ApiError('invalid', 'The body was cut off, so nothing was done. Send it again.');
    });
    if (!piece || piece.done) return Buffer.concat(chunks);
    size += piece.value.length;
    if (size > largestBody) throw tooLarge();
    chunks.push(piece.value);
  }
}
