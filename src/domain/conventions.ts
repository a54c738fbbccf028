import type { PullRequest } from './thread.ts';

/** How a repository wants Steward's branches, commits and pull requests. */
export interface Conventions {
  /** A pattern with `{ticket}` and `{slug}`. */
  readonly branch: string;
  readonly draft: boolean;
  /** Logins, and teams as `org/team`. */
  readonly reviewers: readonly string[];
  readonly labels: readonly string[];
  readonly signOff: boolean;
}

export const defaultConventions: Conventions = {
  branch: 'steward/{ticket}-{slug}',
  draft: false,
  reviewers: [],
  labels: [],
  signOff: false,
};

/**
 * Whatever the pattern, the name holds the ticket's id and ends with the installation's suffix. By those a restored
 * ledger knows its branches, and they keep them apart from an earlier state directory's, whose ids were the same.
 */
export function branchName(pattern: string, id: string, title: string, installation: string): string {
  const slug = (title.toLowerCase().match(/[a-z0-9]+/g) ?? []).slice(0, 5).map((word) => word.slice(0, 16));
  const whole = `${pattern}${pattern.includes('{ticket}') ? '' : '-{ticket}'}-${installation.slice(0, 4)}`;
  return (
    whole
      .replaceAll('{ticket}', id)
      .replaceAll('{slug}', slug.join('-'))
      // A title in another script has no slug, which leaves separators side by side.
      .replace(/[-_./]{2,}/g, (run) => (run.includes('/') ? '/' : run.charAt(0)))
      .replace(/^[-_./]/, '')
  );
}

/** The ticket of this installation that named a pull request's branch, if one did. */
export function ticketOfBranch(
  { branch, fork }: Pick<PullRequest, 'branch' | 'fork'>,
  installation: string,
): string | undefined {
  const hasSuffix = new RegExp(`[-_./]${installation.slice(0, 4)}(?:-\\d{1,9})?$`).test(branch);
  // A forge's revert button puts its own words before the name of the branch that it reverts.
  if (fork || !hasSuffix || /^revert-\d+-/.test(branch)) return undefined;
  return /(?<![A-Z])T-\d{1,9}(?!\d)/.exec(branch)?.[0];
}
