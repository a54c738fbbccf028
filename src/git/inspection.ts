import type { BranchSpec, Change, Slips } from '../domain/change.ts';
import type { Gitlink } from '../domain/linked-content.ts';
import { filesWithMarkers } from './conflict-markers.ts';
import { editsBetween, type FileEdit, GITLINK, mergeBaseline } from './edits.ts';
import type { Git } from './git.ts';
import { branchCommits, ownChange } from './own-change.ts';
import { type BranchHistory, restoredFiles } from './restored-files.ts';
import { bringsBack, neverPushed, type RemoteState } from './seen-tips.ts';
import { declaredSubmodules } from './submodules.ts';

export interface Inspection {
  readonly change: Change;
  readonly slips: Slips;
  /** Those that its new commits point at another commit of the address that the base gives, if any. */
  readonly movedSubmodules?: readonly (Gitlink & { readonly before: string })[];
  /** The remote's branch has commits that this one lacks. */
  readonly diverged: boolean;
  /** The tip that it has diverged from, if every commit of that branch is Steward's own. */
  readonly ownTip?: string;
  /** It contains commits that a person has removed from the remote. Nothing else is measured then. */
  readonly rewritten: boolean;
  /** The remote's branch contains it. */
  readonly landed: boolean;
  /** It has no commit of Steward's beyond the base, or beyond the fork's pinned head. */
  readonly empty: boolean;
  /** Its new commits, taken together, change no file of the branch that they go on, and merge nothing into it. */
  readonly leavesBranchAsItIs: boolean;
  /** Merging it would change no file of the base. */
  readonly leavesBaseAsItIs: boolean;
}

export interface InspectionInput {
  readonly line: BranchSpec;
  readonly past: BranchHistory;
  /** Steward's own. */
  readonly email: string;
  /** The forge remakes Steward's commits, and names itself as their committer. */
  readonly isSignedByForge: boolean;
  readonly secrets: readonly string[];
}

const UNMEASURED = {
  change: { commits: [], files: 0, lines: 0, linesByFile: [] },
  slips: { conflictMarkers: [], gitlinks: [], restored: [] },
  ...{ diverged: false, landed: false, leavesBranchAsItIs: false, leavesBaseAsItIs: false },
};

export async function inspect(
  git: Git,
  remote: RemoteState,
  commit: string,
  { line, past, email, isSignedByForge, secrets }: InspectionInput,
): Promise<Inspection> {
  if (await bringsBack(git, commit, remote)) {
    return { ...UNMEASURED, rewritten: true, empty: (await neverPushed(git, commit, remote)).length === 0 };
  }
  const { base, branch, fork } = remote;
  const commits = await branchCommits(git, remote, commit, email);
  const unpushed = commits.filter(({ pushed }) => !pushed);
  const change = await ownChange(git, commits, secrets);
  const from = fork ?? branch ?? base;
  const edits = await editsBetween(git, from, commit);
  const touched = new Set(change.commits.flatMap(({ paths }) => paths));
  const own = edits.filter(({ path }) => touched.has(path));
  const written = unpushed.map(({ authored }, index) => ({
    authored,
    paths: change.commits[index]?.paths ?? [],
  }));
  const merged = await mergeBaseline(git, [base, commit]);
  const diverged = branch !== undefined && !(await git.contains(commit, branch));
  const movedSubmodules = await movedAtSameAddress(git, base, commit, own);
  return {
    change,
    ...(movedSubmodules.length > 0 && { movedSubmodules }),
    slips: {
      conflictMarkers: await filesWithMarkers(git, unpushed, { from, tip: commit, line }),
      gitlinks: await bareGitlinks(git, commit, own),
      restored: await restoredFiles(git, remote, past, { tip: commit, commits: written, edits: own }),
    },
    diverged,
    ownTip:
      diverged && (await areAllOwn(git, [branch, `^${base}`], email, isSignedByForge)) ? branch : undefined,
    rewritten: false,
    landed: branch !== undefined && (await git.contains(branch, commit)),
    empty: !commits.some(({ own }) => own),
    leavesBranchAsItIs:
      unpushed.length > 0 &&
      edits.length === 0 &&
      // A merge of the base that keeps every file still settles a conflict. A patch cannot carry that.
      (fork !== undefined || unpushed.every(({ parents }) => parents.length < 2)),
    leavesBaseAsItIs:
      merged.conflicts.length === 0 && (await editsBetween(git, base, merged.tree)).length === 0,
  };
}

/** A commit that a person has amended keeps Steward as its author, so the committer counts too. */
async function areAllOwn(
  git: Git,
  range: readonly string[],
  email: string,
  isSignedByForge: boolean,
): Promise<boolean> {
  const commits = await git.lines(['log', '--format=%ae%x00%ce', ...range]);
  return commits
    .map((commit) => commit.split('\0'))
    .every(
      ([author, committer = '']) =>
        author === email && (committer === email || (isSignedByForge && committer.startsWith('noreply@'))),
    );
}

async function movedAtSameAddress(
  git: Git,
  base: string,
  commit: string,
  edits: readonly FileEdit[],
): Promise<NonNullable<Inspection['movedSubmodules']>> {
  const moved = edits.flatMap(({ oldMode, mode, path, blob, before }) =>
    before && oldMode === GITLINK && mode === GITLINK ? [{ path, commit: blob, before }] : [],
  );
  if (moved.length === 0) return [];
  const [was, is] = [await declaredSubmodules(git, base), await declaredSubmodules(git, commit)];
  return moved.filter(({ path }) => was.get(path) === is.get(path));
}

/** Nobody can check out a gitlink unless `.gitmodules` says where its commit is. */
async function bareGitlinks(git: Git, commit: string, edits: readonly FileEdit[]): Promise<string[]> {
  const links = edits.filter(({ mode }) => mode === GITLINK).map(({ path }) => path);
  if (links.length === 0) return [];
  const declared = await declaredSubmodules(git, commit);
  return links.filter((path) => !declared.has(path));
}
