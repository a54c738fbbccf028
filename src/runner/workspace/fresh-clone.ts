import type { Readable } from 'node:stream';
import type { Commits } from '../../git/transfer.ts';
import type { CloneAge } from '../control-api.ts';
import { Clone } from './clone.ts';
import type { ConfinedGit } from './confined-git.ts';
import { attachHistory, moveToHistory } from './history.ts';
import type { Seed } from './seed.ts';

export type Fetch = (have: string[], clone: CloneAge) => Promise<Commits>;

export interface CloneSource {
  readonly fetch: Fetch;
  /** That of the clone's own repository. Without one, the whole history is fetched. */
  readonly seed?: Seed | undefined;
}

/**
 * Makes a clone in an empty directory. Gives nothing if the seed turned out to hold commits that were forced off the
 * default branch. It is gone then, and the directory must be cleared for another try.
 */
export async function makeClone(
  git: ConfinedGit,
  repo: string,
  { fetch, seed }: CloneSource,
): Promise<Commits | undefined> {
  await attachHistory(repo);
  const planted = await seed?.plant(repo);
  const commits = await fetch([...(planted?.all ?? [])], 'new');
  await withBundle(commits.bundle, () => new Clone(git).create(commits));
  const { start, branches, others = {}, defaultBranch } = commits;
  const head = branches[defaultBranch] ?? others[defaultBranch];
  if (planted && head && !(await descends(git, head, planted.head))) return void (await seed?.drop());
  const all = [...new Set([start, ...Object.values(branches), ...Object.values(others)])];
  await moveToHistory(repo, all);
  if (isDefaultBranchAlone(commits)) await seed?.advance(repo, planted, { head: start, all });
  return commits;
}

/** Such a clone holds no ticket's or fork's commits, so other tickets may be given what it has. */
export function isDefaultBranchAlone({ line, branches, start, defaultBranch }: Commits): boolean {
  return !line.fork && [start, ...Object.values(branches)].every((tip) => tip === branches[defaultBranch]);
}

async function descends(git: ConfinedGit, commit: string, ancestor: string): Promise<boolean> {
  if (commit === ancestor) return true;
  const steps = ['git rev-list -1 "$ancestor" --not "$commit" --'];
  return (await git.run({ purpose: 'compare with the seed', steps, values: { commit, ancestor } })) === '';
}

/** A bundle holds a file or a connection open, also when the work fails before reading it. */
export async function withBundle<T>(bundle: Readable | undefined, work: () => Promise<T>): Promise<T> {
  // Whoever reads it finds an early failure in `errored`. Unheard, that failure would end the process.
  bundle?.on('error', () => undefined);
  try {
    return await work();
  } finally {
    bundle?.destroy();
  }
}
