import type { Git } from './git.ts';

export const DIFF = ['diff-tree', '-r', '-z', '--ignore-submodules=none'];
export const GITLINK = '160000';
export const DELETED = '000000';

const RAW_ENTRY = /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g;

/** A path as it is after a change. */
export interface FileEdit {
  readonly oldMode: string;
  readonly mode: string;
  readonly blob: string;
  readonly path: string;
  /** The blob that it replaces. Absent for a new file. */
  readonly before: string | undefined;
}

export async function editsBetween(git: Git, from: string, to: string): Promise<FileEdit[]> {
  const raw = await git.run([...DIFF, '--raw', '--no-renames', from, to]);
  return [...raw.matchAll(RAW_ENTRY)].map(
    ([, oldMode = '', mode = '', before = '', blob = '', path = '']) => ({
      oldMode,
      mode,
      blob,
      path,
      before: /^0+$/.test(before) ? undefined : before,
    }),
  );
}

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const NOBODY = { 'user.name': 'Steward', 'user.email': 'steward@localhost' };

interface Baseline {
  /** A commit or a tree. */
  readonly tree: string;
  /** Where git could not merge by itself, so that any outcome is someone's choice. */
  readonly conflicts: readonly string[];
}

/** What git alone makes of merging these commits. Whatever differs from it is an edit. */
export async function mergeBaseline(git: Git, commits: readonly string[]): Promise<Baseline> {
  const [first = EMPTY_TREE, ...others] =
    commits.length > 1 ? await git.lines(['merge-base', '--independent', ...commits]) : commits;
  let merged = first;
  let conflicts: string[] = [];
  for (const other of others) {
    const options = ['--write-tree', '--allow-unrelated-histories', '--name-only', '--no-messages', '-z'];
    const args = ['merge-tree', ...options, merged, other];
    const result = await git.attempt(args);
    const [tree, ...conflicted] = result.stdout.split('\0').filter(Boolean);
    if (tree === undefined) throw git.failure(args, result);
    conflicts = conflicts.concat(conflicted);
    merged = await git.run(['commit-tree', '-p', merged, '-p', other, tree], { settings: NOBODY });
  }
  return { tree: merged, conflicts };
}
