import { z } from 'zod';
import { isRateLimit, SourceError, type SourceFault } from '../source-error.ts';

export class GitHubError extends SourceError {
  /** Absent when no whole answer came. */
  readonly status: number | undefined;

  constructor(message: string, fault: SourceFault, status?: number) {
    super(message, fault);
    this.status = status;
  }
}

/** The token is shut out of the whole organisation. It has no status, since it says nothing of what was asked for. */
export class SignOnNeeded extends GitHubError {
  constructor(message: string) {
    super(message, { kind: 'refused' });
  }
}

/** GitHub answered with one of these statuses, and not because of a rate limit. */
export function answered(error: unknown, ...statuses: number[]): error is GitHubError {
  if (!(error instanceof GitHubError) || isRateLimit(error)) return false;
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
export function understood<T>(schema: z.ZodType<T>, data: unknown, what: string): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new GitHubError(`GitHub sent a malformed ${what}: ${flawOf(parsed.error)}`, { kind: 'unclear' }, 200);
}

export function flawOf(error: z.ZodError): string {
  return z
    .prettifyError(error)
    .replace(/[\s✖→]+/g, ' ')
    .trim()
    .slice(0, 300);
}

/** What a status that is no rate limit means for the call. A 404 may only be lag or lost access. */
export function faultOf(status: number, message: string): SourceFault {
  if (status >= 500 || status === 408) return { kind: 'unclear' };
  const isGone = [301, 307, 308, 410, 422].includes(status) || (status === 403 && /\blocked/i.test(message));
  return { kind: isGone ? 'gone' : 'refused' };
}
