import type { LfsFile } from './linked-content.ts';

/** What a delivery would publish: Steward's own work, without what it merged in from the base or from people. */
export interface Change {
  /** The commits to be pushed, oldest first. Empty when the remote already has them all. */
  readonly commits: readonly CommitChange[];
  /** Steward's own changes on the branch as a whole, against the current merge base. */
  readonly files: number;
  readonly lines: number;
  /** Where those lines are. A renamed file has both its names. */
  readonly linesByFile: readonly { readonly paths: readonly string[]; readonly lines: number }[];
}

export interface CommitChange {
  readonly commit: string;
  /** Every path that it adds, changes or removes; both names of a rename. Of a merge, only its own edits. */
  readonly paths: readonly string[];
  /** Its message, paths or content hold a secret that Steward knows. */
  readonly showsSecret: boolean;
  /** The LFS pointers that it adds or changes, if any. */
  readonly lfs?: readonly LfsFile[];
}

/** The paths at which a change holds something that nobody meant to push. */
export interface Slips {
  readonly conflictMarkers: readonly string[];
  /** Nested repositories that are no submodules. */
  readonly gitlinks: readonly string[];
  /** They come from a copy of a commit that a person removed. */
  readonly restored: readonly string[];
}

/** What a clone calls a fork's pinned head, among the remote's branches. The mirror fetches it by the forge's own ref. */
export const forkBranch = ({ number }: { readonly number: number }): string => `pull/${number}/head`;

/** What a ticket's clone is cut from and where its work goes. */
export interface BranchSpec {
  readonly base: string;
  /** The branch that the worker commits on and, unless the work is on a fork, the host pushes. */
  readonly branch: string;
  /** A fork's head as it stood when Steward was asked. It is fetched by number and never pushed. */
  readonly fork?: { readonly number: number; readonly head: string };
}
