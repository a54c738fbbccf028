import { z } from 'zod';
import { messageOf } from '../../domain/message-of.ts';
import { isRateLimit, SourceError, type SourceFault } from '../source-error.ts';

export class ForgeError extends SourceError {
  /** Absent when no whole answer came. */
  readonly status: number | undefined;

  constructor(message: string, fault: SourceFault, status?: number) {
    super(message, fault);
    this.status = status;
  }
}

export const redirects = [301, 307, 308];

/** The forge answered with one of these statuses, and not because of a rate limit. */
export function answered(error: unknown, ...statuses: number[]): error is ForgeError {
  if (!(error instanceof ForgeError) || isRateLimit(error)) return false;
  return error.status !== undefined && statuses.includes(error.status);
}

/** For `catch`: these statuses give nothing, and any other failure stands. */
export function nothingOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (answered(error, ...statuses)) return undefined;
    throw error;
  };
}

/** An answer in an unknown shape says nothing, so a write may have been stored. */
export function understoodFrom(forge: string): <T>(schema: z.ZodType<T>, data: unknown, what: string) => T {
  return (schema, data, what) => {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    const message = `${forge} sent a malformed ${what}: ${describeZodError(parsed.error)}`;
    throw new ForgeError(message, { kind: 'unclear' }, 200);
  };
}

/** The items of a list that are well formed, where the rest can be done without. */
export function wellFormed<T>(schema: z.ZodType<T>, items: readonly unknown[]): T[] {
  return items.flatMap((item) => schema.safeParse(item).data ?? []);
}

export function describeZodError(error: z.ZodError): string {
  return z
    .prettifyError(error)
    .replace(/[\s✖→]+/g, ' ')
    .trim()
    .slice(0, 300);
}

/** No answer came to `call`. */
export function errorForSilence(forge: string, call: string, error: unknown): ForgeError {
  const unsent = whyUnsent(error);
  const kind = unsent ? 'refused' : 'unclear';
  return new ForgeError(`${forge} did not answer ${call} (${unsent ?? messageOf(error)})`, { kind });
}

const connectFailure = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const certificateFailure = /CERT|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** The cause, if it shows that the request never left. */
function whyUnsent(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const code = 'code' in error ? String(error.code) : '';
  if (connectFailure.test(code)) return error.message || code;
  if (certificateFailure.test(code)) return `${error.message}; a private authority needs NODE_EXTRA_CA_CERTS`;
  const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
  return status ? `the proxy refused the connection with ${status}` : whyUnsent(error.cause);
}
