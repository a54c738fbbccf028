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
  /**
   * Merges exactly this commit in a way that its base allows, or adds it to the base's merge queue.
   * After any failure it reads the pull request again before it answers.
   */
  merge(thread: ThreadId, commit: string, permit: Permit): Promise<MergeAnswer>;
  /** Does nothing if the pull request is in no queue. */
  leaveMergeQueue(thread: ThreadId): Promise<void>;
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
  /** `outdated` checks passed, but not all of them began after the last change of base. */
  readonly ci: 'passed' | 'outdated' | 'failed' | 'pending' | 'none';
  /** `removed` from a merge queue by someone else, with no approval or check since. */
  readonly queue?: 'waiting' | 'removed';
  /** Each reviewer's newest approval or change request that has not been dismissed. */
  readonly reviews: readonly {
    readonly reviewer: Person;
    readonly verdict: 'approved' | 'changesRequested';
    readonly commit: string | null;
    /** The base was changed or rewritten after it. A base that was only renamed is the same. */
    readonly ofEarlierBase: boolean;
  }[];
}

export type MergeAnswer =
  | { readonly merged: true }
  /** The forge merges it later, if the queue's own checks pass. */
  | { readonly merged: false; readonly kind: 'queued' }
  /** A passing refusal may lift with nothing changed, as when the base moved at that moment. */
  | { readonly merged: false; readonly kind: 'passing' | 'lasting'; readonly reason: string };
