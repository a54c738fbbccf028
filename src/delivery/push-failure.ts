import type { GitResult } from './git.ts';

/** The remote's own trouble, which it words like a refusal. */
const PASSING = [
  /^(?:failure|failed|failed to update ref|unpacker error|missing necessary objects|timeout|timed out)$/im,
  /fatal error in commit_refs|unable to determine if workflow/i,
  /internal (?:server )?error|service unavailable|temporarily unavailable|bad gateway|gateway time-?out/i,
  /cannot lock ref|failed to lock|rate limit|try again later/i,
];

/** A branch cannot be made beside one whose name is a prefix of its own, however the remote words that. */
const NAME_TAKEN = /exists; cannot create|directory file conflict/i;

const TOO_LARGE = /(?:returned error:|HTTP) 413|pack exceeds maximum allowed size/;

/** The remote's reason, if it refused the push. Nothing for trouble that another try may get past. */
export function refusalIn({ stdout, stderr }: GitResult): string | undefined {
  const said = [...stderr.matchAll(/^remote: (.*)$/gm)]
    .map(([, line = '']) => line.trimEnd())
    .filter(Boolean);
  const tooLarge = TOO_LARGE.exec(stderr)?.[0];
  const verdict =
    tooLarge ??
    /^!\t[^\t]*\t\[(?:remote )?rejected\] \((.*)\)$/m.exec(stdout)?.[1] ??
    /returned error: 403/.exec(stderr)?.[0];
  if (verdict === undefined) return undefined;
  const words = [...said, verdict].join('\n');
  const isLasting = tooLarge !== undefined || NAME_TAKEN.test(words);
  return isLasting || !PASSING.some((pattern) => pattern.test(words)) ? words : undefined;
}

/** GitHub holds a branch's workflow files against the default branch's, so being behind can look like an edit. */
export function isAboutWorkflows(words: string): boolean {
  return /refusing to allow .{0,80} to create or update workflow/i.test(words);
}
