import type { Person } from '../domain/person.ts';
import type { PullRequest, Thread, ThreadId } from '../domain/thread.ts';
import type { Permit } from './source.ts';

/** The service that hosts the repository. A call that fails throws a `SourceError`. */
export interface Forge {
  /** `owner/name`, as configured. */
  readonly repository: string;
  /** Steward's account, as commits name it. */
  readonly committer: { readonly name: string; readonly email: string };

  /** Under a rate limit, the one that was read last. */
  defaultBranch(): Promise<string>;
  /**
   * Asked for at each use, since addresses, default branches and credentials all change.
   * Git is outside the API's rate limit, so under one a fetch gets what was read last.
   */
  remote(use: RemoteUse): Promise<Remote>;
  /** A pull request as it stands now. */
  pull(thread: ThreadId): Promise<PullRequest>;
  /** The newest pull request from this branch of the repository itself, open or not. */
  findPull(branch: string): Promise<Thread | undefined>;
  /** Opens a pull request, or returns the one that the branch already has. */
  openPull(draft: PullDraft, permit: Permit): Promise<Thread>;
  mergeFacts(thread: ThreadId): Promise<MergeFacts>;
  /** Merges exactly this commit. After any failure it reads the pull request again before it answers. */
  merge(thread: ThreadId, commit: string, permit: Permit): Promise<MergeAnswer>;
  openIssue(draft: IssueDraft, permit: Permit): Promise<Thread>;
  /** The issue that Steward opened with this key, or nothing after a complete read that missed it. */
  findIssue(key: string): Promise<Thread | undefined>;
}

export type RemoteUse = 'fetch' | 'push';

export interface Remote {
  readonly url: string;
  readonly token: string;
  readonly defaultBranch: string;
}

/** Title and body stay text. Only `closes` can close an issue. */
export interface PullDraft {
  readonly branch: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
  /** Left out by the forge unless it is one of its own issues. */
  readonly closes?: ThreadId;
}

export interface IssueDraft {
  readonly key: string;
  readonly title: string;
  readonly body: string;
}

export interface MergeFacts {
  readonly pull: PullRequest;
  readonly changedLines: number;
  readonly ci: 'passed' | 'failed' | 'pending' | 'none';
  /** Each reviewer's newest approval or change request that has not been dismissed. */
  readonly reviews: readonly {
    readonly reviewer: Person;
    readonly verdict: 'approved' | 'changesRequested';
    readonly commit: string | null;
  }[];
}

export type MergeAnswer = { readonly merged: true } | { readonly merged: false; readonly reason: string };
