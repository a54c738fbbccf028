import { DELETED, editsBetween, type FileEdit } from './edits.ts';
import type { Git } from './git.ts';
import { published } from './origin.ts';
import { knownCommits } from './repository.ts';
import type { RemoteState } from './seen-tips.ts';

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
/** A change of base can remove any number of commits. */
const MOST_COMPARED = 200;

export interface BranchHistory {
  /** Where the ticket's earlier pull requests ended. Nobody removed what these hold. */
  readonly finalHeads: readonly string[];
  /** When the clone had learnt of every removal, in seconds. Absent if it has not yet. */
  readonly toldAt: number | undefined;
}

interface NewWork {
  readonly tip: string;
  /** Its unpushed commits. */
  readonly commits: readonly { readonly authored: string; readonly paths: readonly string[] }[];
  readonly edits: readonly FileEdit[];
}

/**
 * The files in which the work brings back what a person removed, under a new commit id. An amended, rebased or picked
 * copy keeps its time of writing. Any other copy shows by its content, and is a slip if it was written before the
 * worker could know of the removal: a person may ask for the same content again.
 */
export async function restoredFiles(
  git: Git,
  remote: RemoteState,
  past: BranchHistory,
  work: NewWork,
): Promise<string[]> {
  if (remote.removed.length === 0) return [];
  const times = new Set(work.commits.map(({ authored }) => authored));
  const early = work.commits.filter(({ authored }) => Number(authored) < (past.toldAt ?? Infinity));
  const writtenUnaware = new Set(early.flatMap(({ paths }) => paths));

  const copied: FileEdit[] = [];
  const others: FileEdit[] = [];
  for (const [index, [id = '', authored = '']] of (await removedCommits(git, remote, past)).entries()) {
    const isCopied = times.has(authored);
    if (!isCopied && (early.length === 0 || index >= MOST_COMPARED)) continue;
    for (const edit of await editsBetween(git, `${id}^`, id))
      if (edit.mode !== DELETED) (isCopied ? copied : others).push(edit);
  }
  if (copied.length + others.length === 0) return [];

  const [isInCopied, isInOthers] = [sameContentTest(copied), sameContentTest(others)];
  const copiedPaths = new Set(copied.map(({ path }) => path));
  const replaced = new Set([...copied, ...others].map(({ before, path }) => `${before} ${path}`));
  const kept = await keptVersions(git, remote, past, work.tip);
  return work.edits
    .filter((edit) => {
      const { mode, path } = edit;
      const versions = kept.map((differences) => differences.get(path));
      if (mode === DELETED || versions.includes(undefined)) return false;
      if (isInCopied(edit) || (writtenUnaware.has(path) && isInOthers(edit))) return true;
      // A rewrite that kept the commit's edit of this file, as a squash does, removed nothing of it.
      const isUndone = versions.some((one) => !one?.before || replaced.has(`${one.before} ${path}`));
      return copiedPaths.has(path) && isUndone;
    })
    .map(({ path }) => path);
}

/** The id and time of writing of each, newest first. */
async function removedCommits(
  git: Git,
  remote: RemoteState,
  { finalHeads }: BranchHistory,
): Promise<string[][]> {
  const range = [
    ...(await knownCommits(git, remote.removed)),
    ...[...published(remote), ...finalHeads].map((tip) => `^${tip}`),
  ];
  const args = ['rev-list', '--min-parents=1', '--format=%H %at', '--no-commit-header', '--stdin'];
  return (await git.lines(args, { input: `${range.join('\n')}\n` })).map((entry) => entry.split(' '));
}

/** A new file's content counts under any name. */
function sameContentTest(edits: readonly FileEdit[]): (edit: FileEdit) => boolean {
  const placed = new Set(edits.map(({ blob, path }) => `${blob} ${path}`));
  const added = new Set(edits.flatMap(({ blob, before }) => (before || blob === EMPTY_BLOB ? [] : [blob])));
  return ({ blob, path }) => placed.has(`${blob} ${path}`) || added.has(blob);
}

/** For each tip as people left it, the files in which `tip` differs. */
async function keptVersions(
  git: Git,
  { base, branch, fork }: RemoteState,
  { finalHeads }: BranchHistory,
  tip: string,
): Promise<Map<string, FileEdit>[]> {
  const left = [branch, fork, ...finalHeads].filter((head) => head !== undefined);
  const versions: Map<string, FileEdit>[] = [];
  for (const head of left.length > 0 ? left : [base])
    versions.push(new Map((await editsBetween(git, head, tip)).map((edit) => [edit.path, edit])));
  return versions;
}
