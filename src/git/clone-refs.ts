// The branches and tags that a clone gets beside its own base and branch.
import type { BranchSpec } from '../domain/change.ts';
import type { Git } from './git.ts';
import { type Origin, TAGS } from './origin.ts';

/** They travel to a runner in an HTTP header. */
const MOST_BRANCHES = 30;
const MOST_TAGS = 1000;

/** A tag's name, and the object that it names. */
export type Tag = readonly [name: string, id: string];

export interface CloneExtras {
  /** The clone is being made, and so has no tags yet. */
  readonly isNew: boolean;
  readonly wants: (branch: string) => boolean;
}

/** The default branch, and the most recently changed of those that the clone wants. */
export function otherBranches(
  origin: Origin,
  spec: BranchSpec,
  { wants }: CloneExtras,
): Record<string, string> {
  const others = [...origin.branches].filter(([name]) => name !== spec.base && name !== spec.branch);
  const wanted = others.filter(([name]) => wants(name)).slice(0, MOST_BRANCHES);
  return Object.fromEntries([...others.filter(([name]) => name === origin.defaultBranch), ...wanted]);
}

export const newestTags = (origin: Origin): Tag[] => [...origin.tags].slice(0, MOST_TAGS);

/** The newest tags in the history of `tips`, less that of `have`. */
export async function tagsWithin(git: Git, tips: readonly string[], have: readonly string[]): Promise<Tag[]> {
  const within = [...tips.map((tip) => `--merged=${tip}`), ...have.map((tip) => `--no-merged=${tip}`)];
  const format = ['--format=%(refname:strip=2) %(objectname)', '--sort=-creatordate', `--count=${MOST_TAGS}`];
  const lines = await git.lines(['for-each-ref', ...format, ...within, TAGS]);
  return lines.map((line) => line.split(' ')).map(([name = '', id = '']) => [name, id]);
}
