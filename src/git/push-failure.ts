import type { GitConventions } from '../platforms/forge.ts';
import type { GitResult } from './git.ts';

// A refusal quotes file names and commit messages, and a hook prints what it likes. So these match from a line's start.
const PASSING_VERDICT = [
  /^(?:failure|failed|failed to update refs?|unpacker error|missing necessary objects|timeout|timed out)$/i,
  /^(?:cannot lock ref|failed to lock)/i,
];
const SERVER_TROUBLE =
  /^(?:error: |fatal: )?(?:5\d\d )?(?:internal (?:server )?error|service (?:temporarily )?unavailable|bad gateway|gateway time-?out)\.?$/i;
/** Only for a 403, which comes before the remote has seen any of the push. */
const THROTTLED = /rate limit|try again later|temporarily unavailable/i;
const FORBIDDEN = 'returned error: 403';

/** A branch cannot be made beside one whose name is a prefix of its own, however the remote words that. */
const NAME_TAKEN = /exists; cannot create|directory file conflict/i;

const TOO_LARGE = /(?:returned error:|HTTP) 413|pack exceeds maximum allowed size/;

/** The remote's reason, if it refused the push. Nothing for trouble that another try may get past. */
export function refusalIn({ stdout, stderr }: GitResult, forge: GitConventions): string | undefined {
  const said = [...stderr.matchAll(/^remote: (.*)$/gm)]
    .map(([, line = '']) => line.trimEnd())
    .filter(Boolean);
  const tooLarge = TOO_LARGE.exec(stderr)?.[0];
  const verdict =
    tooLarge ??
    /^!\t[^\t]*\t\[(?:remote )?rejected\] \((.*)\)$/m.exec(stdout)?.[1] ??
    (stderr.includes(FORBIDDEN) ? FORBIDDEN : undefined);
  if (verdict === undefined) return undefined;
  const words = [...said, verdict].join('\n');
  const kind = forge.refusalKind(words);
  if (tooLarge !== undefined || NAME_TAKEN.test(words) || kind === 'lasting') return words;
  const mayPass =
    kind === 'passing' ||
    PASSING_VERDICT.some((pattern) => pattern.test(verdict)) ||
    [...said, verdict].some((line) => SERVER_TROUBLE.test(line)) ||
    (verdict === FORBIDDEN && THROTTLED.test(words));
  return mayPass ? undefined : words;
}
