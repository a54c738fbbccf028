import { ForgeError, understoodFrom } from '../shared/forge-error.ts';
import type { SourceFault } from '../source-error.ts';
import type { AnswerHeaders } from './transport.ts';

/** The token is shut out of the whole organisation. It has no status, since it says nothing of what was asked for. */
export class SignOnNeeded extends ForgeError {
  constructor(message: string) {
    super(message, { kind: 'refused' });
  }
}

export class KeyRejected extends ForgeError {
  constructor(app: string) {
    const fix = "Check GITHUB_APP_ID, that the private key is that App's, and this machine's clock.";
    super(`GitHub rejected the key of the App ${app}. ${fix}`, { kind: 'refused' }, 401);
  }
}

export const understood = understoodFrom('GitHub');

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
): ForgeError {
  const link = /^required; url=(\S+)/.exec(String(headers['x-github-sso']))?.[1];
  if (status === 403 && (link || /\bSAML\b/.test(message))) {
    const where = link ? `at ${link}` : 'under "Configure SSO" on its page of tokens';
    return new SignOnNeeded(
      `The organisation uses single sign-on, and the token is not authorised for it. As the token's account, authorise it ${where}`,
    );
  }
  const said = `GitHub answered ${call} with ${status}: ${message.slice(0, 500)}`;
  return new ForgeError(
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
