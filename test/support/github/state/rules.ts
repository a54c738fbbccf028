import type { Repository } from './repository.ts';

export type MergeMethod = 'merge' | 'squash' | 'rebase';

export interface Rule {
  type: string;
  parameters?: { allowed_merge_methods?: MergeMethod[]; [other: string]: unknown };
}

export interface Ruleset {
  id: number;
  /** `refs/heads/NAME`, `~DEFAULT_BRANCH` or `~ALL`. */
  refs: string[];
  rules: Rule[];
}

export function rulesOn({ rulesets, defaultBranch }: Repository, branch: string) {
  const names = ['~ALL', `refs/heads/${branch}`, ...(branch === defaultBranch ? ['~DEFAULT_BRANCH'] : [])];
  return rulesets
    .filter(({ refs }) => refs.some((ref) => names.includes(ref)))
    .flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ruleset_id: id })));
}

export const hasQueue = (repository: Repository, branch: string) =>
  rulesOn(repository, branch).some(({ type }) => type === 'merge_queue');

const METHODS = {
  merge: { setting: 'allow_merge_commit', name: 'Merge commits' },
  squash: { setting: 'allow_squash_merge', name: 'Squash merges' },
  rebase: { setting: 'allow_rebase_merge', name: 'Rebase merges' },
} as const;

/** GitHub's words for why the branch cannot be merged into in this way, if it cannot. */
export function mergeViolation(repository: Repository, branch: string, method: MergeMethod) {
  const violation = (words: string) => `Repository rule violations found\n\n${words}\n\n`;
  if (hasQueue(repository, branch)) return violation('Changes must be made through the merge queue');
  const { setting, name } = METHODS[method];
  const notAllowed = `${name} are not allowed on this repository.`;
  if (!repository.settings[setting] || (method === 'merge' && repository.linearBranches.has(branch)))
    return notAllowed;
  const forbids = ({ type, parameters }: Rule) =>
    (type === 'required_linear_history' && method === 'merge') ||
    parameters?.allowed_merge_methods?.includes(method) === false;
  return rulesOn(repository, branch).some(forbids) ? violation(notAllowed) : undefined;
}
