import { SourceError, type SourceFault } from '../source-error.ts';

export class ChatError extends SourceError {
  /** The service's own code. Absent when no whole answer came. */
  readonly code: number | string | undefined;

  constructor(message: string, fault: SourceFault, code?: number | string) {
    super(message, fault);
    this.code = code;
  }
}

export function hasCode(error: unknown, among: readonly (number | string)[]): boolean {
  return error instanceof ChatError && error.code !== undefined && among.includes(error.code);
}

/** The service said no, and asking again soon would change nothing. */
export function isRefusal(error: unknown): error is ChatError {
  if (!(error instanceof ChatError) || error.code === undefined) return false;
  return error.fault.kind === 'refused' || error.fault.kind === 'gone';
}

export function nothingIfGone(error: unknown): undefined {
  if (error instanceof ChatError && error.fault.kind === 'gone') return undefined;
  throw error;
}

export async function unlessRefused(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

/** An answer in an unknown shape says nothing, so a write may have been stored. `doing` completes "Could not …". */
export const malformed = (doing: string): ChatError =>
  new ChatError(`Could not ${doing}: the answer is malformed.`, { kind: 'unclear' });

const neverSent = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** `cause` is the system's code, where there is one. */
export const unanswered = (doing: string, cause: string, address: string): ChatError =>
  new ChatError(`Could not ${doing}: ${cause}. Check the way to ${address}.`, {
    kind: neverSent.includes(cause) ? 'refused' : 'unclear',
  });

/** A server's words, made fit for an error's message. */
export function withoutSecrets(text: string, secrets: readonly (string | undefined)[]): string {
  const hide = (rest: string, secret?: string): string =>
    secret ? rest.replaceAll(secret, '[redacted]') : rest;
  return secrets
    .reduce(hide, text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .slice(0, 300)
    .replace(/\.$/, '');
}

const nothing = (): void => undefined;

/** The SDKs log whole requests, secrets included. What matters of a failure is in the error. */
export const silentLogger = { error: nothing, warn: nothing, info: nothing, debug: nothing, trace: nothing };
