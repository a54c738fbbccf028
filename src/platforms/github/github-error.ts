import { z } from 'zod';
import { messageOf } from '../../domain/message-of.ts';
import { isRateLimit, SourceError, type SourceFault } from '../source-error.ts';
import type { AnswerHeaders } from './transport.ts';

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
  throw new GitHubError(
    `GitHub sent a malformed ${what}: ${describeZodError(parsed.error)}`,
    { kind: 'unclear' },
    200,
  );
}

export function describeZodError(error: z.ZodError): string {
  return z
    .prettifyError(error)
    .replace(/[\s✖→]+/g, ' ')
    .trim()
    .slice(0, 300);
}

/** What a status that is no rate limit means for the call. A 404 may only be lag or lost access. */
function faultForStatus(status: number, message: string): SourceFault {
  if (status >= 500 || status === 408) return { kind: 'unclear' };
  const isGone = [301, 307, 308, 410, 422].includes(status) || (status === 403 && /\blocked/i.test(message));
  return { kind: isGone ? 'gone' : 'refused' };
}

/** GitHub's answer to `call`, with the fix where its own words give none. */
export function errorForAnswer(
  call: string,
  status: number,
  message: string,
  headers: AnswerHeaders,
): GitHubError {
  const link = /^required; url=(\S+)/.exec(String(headers['x-github-sso']))?.[1];
  if (status === 403 && (link || /\bSAML\b/.test(message))) {
    const where = link ? `at ${link}` : 'under "Configure SSO" on its page of tokens';
    return new SignOnNeeded(
      `The organisation uses single sign-on, and the token is not authorised for it. As the token's account, authorise it ${where}`,
    );
  }
  const said = `GitHub answered ${call} with ${status}: ${message.slice(0, 500)}`;
  return new GitHubError(
    `${said}${adviceFor(status, message, headers)}`,
    faultForStatus(status, message),
    status,
  );
}

function adviceFor(status: number, message: string, headers: AnswerHeaders): string {
  if (status === 410 && saysIssuesAreOff(message)) {
    return '. Issues are switched off in this repository. Switch them on under Settings → General → Features';
  }
  if (status !== 403 || !/not accessible by/i.test(message)) return '';
  const needed = headers['x-accepted-github-permissions'];
  return `. Steward's credential lacks a permission${needed ? ` (${needed})` : ''}. Run \`steward doctor\` for the fix`;
}

export function saysIssuesAreOff(message: string): boolean {
  return /issues (are|has been) disabled/i.test(message);
}

/** No answer came to `call`. */
export function errorForSilence(call: string, error: unknown): GitHubError {
  const unsent = whyUnsent(error);
  const kind = unsent ? 'refused' : 'unclear';
  return new GitHubError(`GitHub did not answer ${call} (${unsent ?? messageOf(error)})`, { kind });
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
