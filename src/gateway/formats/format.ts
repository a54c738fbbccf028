import type { ModelEndpoint } from '../endpoint.ts';
import { fieldsWithin, type JsonObject } from '../json.ts';
import type { BilledUsage } from '../prices.ts';

/** All that is particular to one wire format. */
export interface Format {
  /** Its paths below the base URL. A group named `model` is the model, where the body does not name it. */
  readonly path: RegExp;
  /** One of those that the provider does not bill. */
  readonly freePath?: string;
  /** The fields of a request that hold the conversation. */
  readonly conversation: readonly string[];
  keyHeaders(key: string, endpoint: ModelEndpoint): Record<string, string>;
  tools(request: JsonObject): readonly unknown[];
  /** The agent runs this tool. One that the provider runs is billed apart, and may reach the web. */
  isAgentsTool(tool: JsonObject): boolean;
  /** The fields to replace, if the answer would otherwise state no usage. */
  askForUsage?(request: JsonObject): JsonObject | undefined;
  /** Reads one event of a stream, or a whole answer. */
  read(event: JsonObject): AnswerPart;
}

export interface AnswerPart {
  /** Running totals. */
  readonly usage?: BilledUsage;
  /** How many bytes the model wrote in it. */
  readonly written: number;
  /** The model has finished. */
  readonly isLast: boolean;
  readonly error?: unknown;
}

export function bearer(key: string): Record<string, string> {
  return { authorization: `Bearer ${key}` };
}

/** Sealed copies of the model's reasoning and labels, which are no output. */
const notWritten = new Set(['type', 'role', 'id', 'signature', 'thoughtSignature', 'encrypted_content']);

export function bytesWritten(content: unknown): number {
  let bytes = 0;
  for (const [, value] of fieldsWithin({ content }, notWritten)) {
    if (typeof value === 'string') bytes += Buffer.byteLength(value);
  }
  return bytes;
}

/** For the formats whose count of input includes the cache. */
export function splitInput(
  total: number,
  cacheRead: number,
  cacheWrite: number,
): Omit<BilledUsage, 'output'> {
  return { input: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite };
}
