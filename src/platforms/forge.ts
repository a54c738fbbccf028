import type { Person } from '../domain/person.ts';
import type { PullRequest, Thread, ThreadId } from '../domain/thread.ts';
import type { MergeState, ReviewVerdict } from '../policy/merge-rule.ts';
import type { ForgeTools } from './forge-tools.ts';
import type { Permit } from './source.ts';

/** The habits of a kind of forge. They need no connection, so the CLI and the panel can use them. */
export interface ForgeConventions {
  /** Globs for the files that its CI runs, with the repository's secrets, as soon as they are pushed. */
  readonly workflowFiles: readonly string[];
  /** Where it looks for a pull request's template, in order. The root is `.`. */
  readonly templateFolders: readonly string[];
  /** Keeps a commit message from closing an issue or mentioning anyone. */
  readonly safeCommitMessage: (message: string, repository?: string) => string;
  /** Only where a push can be refused just because its branch is behind the base: whether these words may mean that. */
  mayMeanBehind?(refusal: string): boolean;
}

/**
 * The service that hosts the repository. A call that fails throws a `SourceError`.
 * An optional member is a capability, which a forge declares by having it.
 */
export interface Forge extends ForgeConventions, ForgeTools {
  /** `owner/name`, as configured. */
  readonly repository: string;
  /** It outlasts a renaming. */
  readonly repositoryId: string;
  /** Steward's account, as commits name it. */
  readonly committer: { readonly name: string; readonly email: string };

  /** Under a rate limit, the one that was read last. */
  defaultBranch(): Promise<string>;
  /** It has no commit yet. Once it has had one, this asks nothing. Under a rate limit it is taken to have one. */
  isEmpty(): Promise<boolean>;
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
  /** Gives the fields that it left as they are, since someone else has edited them. */
  editPull?(thread: ThreadId, text: PullText, permit: Permit): Promise<readonly ('title' | 'body')[]>;
  /** `reviewer` is a login, or a team as `org/team`. */
  requestReview?(thread: ThreadId, reviewer: string, permit: Permit): Promise<void>;
  addLabels?(thread: ThreadId, labels: readonly string[], permit: Permit): Promise<void>;
  mergeFacts(thread: ThreadId): Promise<MergeFacts>;
  /**
   * Merges exactly this commit in a way that its base allows, or adds it to the base's merge queue.
   * After any failure it reads the pull request again before it answers.
   */
  merge(thread: ThreadId, commit: string, permit: Permit): Promise<MergeAnswer>;
  /** Only where there are merge queues. Does nothing if the pull request is in none. */
  leaveMergeQueue?(thread: ThreadId): Promise<void>;
  openIssue(draft: IssueDraft, permit: Permit): Promise<Thread>;
  /** The issue that Steward opened with this key, or nothing after a complete read that missed it. */
  findIssue(key: string): Promise<Thread | undefined>;
  /** Only where the forge signs commits for Steward's account. */
  readonly signCommit?: CommitSigner;
}

export type RemoteUse = 'fetch' | 'push';

/** How git deals with a kind of forge. */
export interface GitConventions {
  /** Goes with the token in HTTP's basic authentication. */
  readonly username: string;
  /** The ref at which the repository serves a pull request's head, a fork's too. */
  pullRef(number: number): string;
  /** Whether another try may get past a push's refusal. Nothing unless its words are the forge's own. */
  refusalKind(words: string): 'passing' | 'lasting' | undefined;
}

export interface Remote extends GitConventions {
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
  readonly isDraft?: boolean;
}

/** What is absent stays as it is. */
export interface PullText {
  readonly title?: string;
  readonly body?: string;
  /** Null if it is no longer to close an issue. */
  readonly closes?: ThreadId | null;
}

export interface IssueDraft {
  readonly key: string;
  readonly title: string;
  readonly body: string;
}

export interface MergeFacts extends MergeState {
  readonly pull: PullRequest;
  /** Each reviewer's newest approval or change request that has not been dismissed. */
  readonly reviews: readonly (ReviewVerdict & { readonly reviewer: Person })[];
}

export type MergeAnswer =
  | { readonly merged: true }
  /** The forge merges it later, if the queue's own checks pass. */
  | { readonly merged: false; readonly kind: 'queued' }
  /** A passing refusal may lift with nothing changed, as when the base moved at that moment. */
  | { readonly merged: false; readonly kind: 'passing' | 'lasting'; readonly reason: string };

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
