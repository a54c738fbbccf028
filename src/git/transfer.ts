// Commits as they travel between the mirror and a clone.
import type { Readable } from 'node:stream';
import type { BranchSpec } from '../domain/change.ts';

export interface Commits {
  readonly line: BranchSpec;
  /** The remote's branches by name: the base, and the ticket's branch where the remote has it. */
  readonly branches: Readonly<Record<string, string>>;
  /** The default branch and the release branches, to read and to pick from. The bundle names the tags. */
  readonly others?: Readonly<Record<string, string>>;
  /** The one branch whose code a runner trusts with what it keeps for later tickets. */
  readonly defaultBranch: string;
  /** Where the ticket's branch starts if the clone lacks it. */
  readonly start: string;
  /** Earlier tips that the remote no longer has. Their history was pushed once, and is never carried over. */
  readonly removed: readonly string[];
  readonly committer: { readonly name: string; readonly email: string };
  /** A git bundle. Absent when the runner has everything. */
  readonly bundle: Readable | undefined;
}

/** For a checkout that is only read. */
export function branchAlone(branch: string, tip: Pick<Commits, 'start' | 'bundle' | 'committer'>): Commits {
  const line = { base: branch, branch };
  return { ...tip, line, branches: { [branch]: tip.start }, defaultBranch: branch, removed: [] };
}

/** The commit as it will be pushed. If attribution or signing gave it a new id, the clone moves to that one. */
export interface Sealed {
  readonly commit: string;
  readonly bundle: Readable | undefined;
}

/** One commit of a submodule without its history, or why it cannot be had. */
export interface SubmoduleContent {
  readonly bundle: Readable | undefined;
  readonly reason?: string;
}
