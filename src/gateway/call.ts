import { parseJson } from '../domain/parse-json.ts';
import type { IncomingMessage } from 'node:http';
import { type ImagelessBody, withoutImages } from './images.ts';
import type { ModelEndpoint } from './endpoint.ts';
import { anthropic } from './formats/anthropic.ts';
import { chat } from './formats/chat.ts';
import type { Format } from './formats/format.ts';
import { google } from './formats/google.ts';
import { responses } from './formats/responses.ts';
import { requestHeaders } from './headers.ts';
import { asFields, isObject, type JsonObject, asText } from './json.ts';
import { BODY_LIMIT, RefusedCall } from './refusal.ts';
import { vetRequest } from './vet-request.ts';

const formats = new Map(Object.entries({ anthropic, chat, responses, google }));

/** A request that may go to the provider, as it will be sent. */
export interface ModelCall {
  readonly format: Format;
  readonly model: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: Buffer;
  /** Only if it has images. */
  readonly imageless?: ImagelessBody | undefined;
  readonly isStream: boolean;
  readonly isFree: boolean;
}

/** Gives the model that serves a request, or throws a Refusal. */
export type ChooseModel = (asked: string, offersTools: boolean) => string;

/** Throws a Refusal for a request that the gateway does not pass on. */
export async function readCall(
  request: IncomingMessage,
  { pathname, searchParams }: URL,
  endpoint: ModelEndpoint,
  chooseModel: ChooseModel,
): Promise<ModelCall> {
  if (request.method !== 'POST' || !pathname.startsWith('/v1/')) throw new RefusedCall('otherPath');
  const path = pathname.slice('/v1'.length);
  const { format, url } = upstreamRoute(path, endpoint);
  if (searchParams.has('beta')) url.searchParams.set('beta', 'true');
  const isGoogleStream = path.endsWith(':streamGenerateContent');
  // Google would otherwise stream one JSON array, which cannot be read in parts.
  if (isGoogleStream) url.searchParams.set('alt', 'sse');

  const body = await readBody(request);
  // All that is checked is ASCII, and decoding a long conversation as UTF-8 would take longer than the rest together.
  const fields = parseJson(body.toString('latin1'));
  if (!isObject(fields)) throw new RefusedCall('malformed');
  const inPath = format.path.exec(path)?.groups?.model;
  const asked = inPath ?? Buffer.from(asText(fields.model) ?? '', 'latin1').toString();
  if (asked === '') throw new RefusedCall('malformed');
  if (inPath !== undefined && fields.model !== undefined) throw new RefusedCall('otherModel');
  vetRequest(fields, format);
  const model = chooseModel(asked, format.tools(fields).length > 0);

  const changes: JsonObject = {
    ...(model !== asked && { model }),
    ...(!endpoint.statesUsageUnasked && format.askForUsage?.(fields)),
  };
  const sent = Object.keys(changes).length > 0 ? withChanges(body, changes) : body;
  return {
    format,
    model,
    url,
    headers: {
      ...requestHeaders(request.headers),
      ...(endpoint.key && format.keyHeaders(endpoint.key, endpoint)),
    },
    body: sent,
    imageless: withoutImages(sent),
    isStream: isGoogleStream || Boolean(fields.stream),
    isFree: path === format.freePath,
  };
}

function withChanges(body: Buffer, changes: JsonObject): Buffer {
  return Buffer.from(JSON.stringify({ ...asFields(parseJson(body.toString())), ...changes }));
}

function upstreamRoute(path: string, endpoint: ModelEndpoint): { format: Format; url: URL } {
  for (const [name, baseUrl] of Object.entries({
    ...endpoint.otherFormats,
    [endpoint.format]: endpoint.baseUrl,
  })) {
    const format = formats.get(name);
    if (!format?.path.test(path)) continue;
    const url = new URL(baseUrl);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    return { format, url };
  }
  throw new RefusedCall('otherPath');
}

/** What lies past the limit is read and dropped, so that the sender gets the refusal and not a broken connection. */
async function readBody(request: IncomingMessage): Promise<Buffer> {
  if (Number(request.headers['content-length']) > BODY_LIMIT) throw new RefusedCall('longBody');
  const chunks: Buffer[] = [];
  let size = 0;
  const arriving: AsyncIterable<Buffer> = request.iterator({ destroyOnReturn: false });
  for await (const chunk of arriving) {
    size += chunk.length;
    if (size > BODY_LIMIT) throw new RefusedCall('longBody');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
