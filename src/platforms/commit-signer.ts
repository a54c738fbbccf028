import type { Permit } from './source.ts';

/** A path whose entry differs from the first parent's. */
export interface TreeEdit {
  readonly path: string;
  /** As git writes it, such as `100644`. For a deletion, the mode that the path had. */
  readonly mode: string;
  /** Null deletes the path. */
  readonly id: string | null;
  /** Absent where the forge has the object already. */
  readonly content?: () => Promise<Buffer>;
}

export interface CommitDraft {
  readonly message: string;
  /** Commits that the forge has. */
  readonly parents: readonly string[];
  /** The first parent's tree, which `edits` turn into the commit's. */
  readonly baseTree: string | undefined;
  readonly edits: readonly TreeEdit[];
}

/** Has the forge make and sign a commit as Steward, and gives its id. No branch moves. It throws a `SourceError`. */
export type CommitSigner = (draft: CommitDraft, permit?: Permit) => Promise<string>;
