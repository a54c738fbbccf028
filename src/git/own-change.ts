import type { Change, CommitChange } from '../domain/change.ts';
import { ContentScan } from './content-scan.ts';
import { DELETED, DIFF, editsBetween, GITLINK, mergeBaseline } from './edits.ts';
import type { Git } from './git.ts';
import { published, type Tips } from './origin.ts';

const NUMSTAT_ENTRY = /([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;
const MODES_WITHOUT_CONTENT = [DELETED, GITLINK];

export interface BranchCommit {
  readonly id: string;
  readonly parents: readonly string[];
  /** When it was first written, in seconds. */
  readonly authored: string;
  readonly pushed: boolean;
  /** Steward's, and not a person's. */
  readonly own: boolean;
}

/** The commits beyond the base and a fork's head, oldest first. */
export async function branchCommits(
  git: Git,
  tips: Tips,
  commit: string,
  email: string,
): Promise<BranchCommit[]> {
  const unpushed = new Set(await git.lines(['rev-list', commit, '--not', ...published(tips)]));
  const range = [commit, '--not', ...published({ ...tips, branch: undefined })];
  const log = await git.lines([
    'log',
    '--topo-order',
    '--reverse',
    '--format=%H%x00%P%x00%at%x00%ae',
    ...range,
  ]);
  return log.map((entry) => {
    const [id = '', parents = '', authored = '', author] = entry.split('\0');
    const pushed = !unpushed.has(id);
    return { id, parents: parents.match(/\w+/g) ?? [], authored, pushed, own: !pushed || author === email };
  });
}

export async function ownChange(
  git: Git,
  branch: readonly BranchCommit[],
  secrets: readonly string[],
): Promise<Change> {
  const commits: CommitChange[] = [];
  for (const commit of branch.filter(({ pushed }) => !pushed)) {
    commits.push(await commitChange(git, commit, secrets));
  }

  const files = new Set<string>();
  const linesByFile: { paths: string[]; lines: number }[] = [];
  for (const { tip, builtOn } of ownStretches(branch)) {
    const { tree } = await mergeBaseline(git, builtOn);
    const numstat = await git.run([...DIFF, '--numstat', '--find-renames', tree, tip]);
    for (const [, added, removed, oldPath, path = ''] of numstat.matchAll(NUMSTAT_ENTRY)) {
      files.add(path);
      // A binary file has dashes for its counts.
      if (added === '-') continue;
      linesByFile.push({ paths: oldPath ? [oldPath, path] : [path], lines: Number(added) + Number(removed) });
    }
  }
  const lines = linesByFile.reduce((sum, file) => sum + file.lines, 0);
  return { commits, files: files.size, lines, linesByFile };
}

async function commitChange(
  git: Git,
  { id, parents }: BranchCommit,
  secrets: readonly string[],
): Promise<CommitChange> {
  const { tree, conflicts } = await mergeBaseline(git, parents);
  const edits = await editsBetween(git, tree, id);
  const paths = [...new Set([...edits.map(({ path }) => path), ...conflicts])];
  const blobs = edits.filter(({ mode }) => !MODES_WITHOUT_CONTENT.includes(mode)).map(({ blob }) => blob);
  // The objects are streamed, since a file may be of any size.
  const scan = new ContentScan(secrets);
  const input = [...new Set([id, ...blobs])].join('\n');
  await git.run(['cat-file', '--batch'], { input, onOutput: (chunk) => scan.feed(chunk) });
  const showsSecret =
    scan.showsSecret || paths.some((path) => secrets.some((secret) => path.includes(secret)));
  // A file that was only moved brings no new object.
  const earlier = new Set(edits.map(({ before }) => before));
  const lfs = edits.flatMap(({ path, blob }) => {
    const pointer = scan.pointers.get(blob);
    return pointer && !earlier.has(blob) ? [{ path, ...pointer }] : [];
  });
  return { commit: id, paths, showsSecret, ...(lfs.length > 0 && { lfs }) };
}

/**
 * People's commits cut Steward's work into stretches, each measured against what it was built on or merged in.
 * With no such commit there is one stretch, built on the merge base.
 */
function ownStretches(branch: readonly BranchCommit[]): { tip: string; builtOn: string[] }[] {
  const underPeople = new Set(branch.filter(({ own }) => !own).flatMap(({ parents }) => parents));
  const uncounted = new Map(branch.filter(({ own }) => own).map((commit) => [commit.id, commit]));
  const tips = [...uncounted.keys()].filter((id) => underPeople.has(id) || id === branch.at(-1)?.id);
  return tips.map((tip) => {
    const reached = new Set([tip]);
    const builtOn: string[] = [];
    for (const id of reached) {
      const commit = uncounted.get(id);
      uncounted.delete(id);
      if (commit) for (const parent of commit.parents) reached.add(parent);
      else builtOn.push(id);
    }
    return { tip, builtOn };
  });
}
