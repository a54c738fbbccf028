import type { IncomingHttpHeaders } from 'node:http';
import type { Tokens } from '../../../../src/domain/usage.ts';
import type { Message } from '../script.ts';

/** A request's JSON. */
export type Body = ReturnType<typeof JSON.parse>;

export interface Tool {
  name: string;
  namespace?: string;
}

export type Answer = ({ text: string } | { tool: Tool; input: object }) & { outputTokens?: number };

/** One provider's API, as far as agents use it. */
export interface Format {
  path: RegExp;
  /** What each answer is billed as. */
  tokens: Tokens;
  key(headers: IncomingHttpHeaders): unknown;
  tools(body: Body): Tool[];
  messages(body: Body): Message[];
  /** The events of a stream. The model has begun with those of `start`, and usage is complete only in `end`. */
  stream(answer: Answer, body: Body): { start: string[]; end: string[] };
  whole(answer: Answer, body: Body): object;
}

export const bearer = ({ authorization }: IncomingHttpHeaders) => authorization?.replace(/^Bearer /, '');

export const data = (event: object) => `data: ${JSON.stringify(event)}\n\n`;

export const named = (event: { type: string }) => `event: ${event.type}\n${data(event)}`;

export function textOf(content: string | { text?: string }[] | null | undefined): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : (content ?? '');
}
