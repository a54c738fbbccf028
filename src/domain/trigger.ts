import type { Person } from './person.ts';
import type { ThreadId } from './thread.ts';

/** One immutable event on a source. */
export type Trigger = Message | CiResult | PullChange | Conflict | ThreadChange;

interface Occurrence {
  /** Made from the source's own ids, so the same event read twice has one id: `github:comment:501`. */
  readonly id: string;
  readonly thread: ThreadId;
  readonly url: string;
  /** The server's timestamp, ISO 8601. */
  readonly at: string;
}

export interface Message extends Occurrence {
  readonly kind: 'message';
  readonly sender: Person;
  /** As written. For the opening of a thread, and for a request by label or assignment: title, then body. */
  readonly text: string;
  /** Its row of the admission table: `issues`, `pullRequests`, `comments`, or one that its source defines. */
  readonly scope: string;
  /** Whom it speaks to: Steward, only other people, or nobody in particular. */
  readonly addressee: 'steward' | 'others' | 'nobody';
  /** Where inside the thread an answer belongs, such as an inline review thread. */
  readonly anchor?: string;
  readonly review?: Review;
}

export interface Review {
  readonly verdict: 'approved' | 'changesRequested' | 'commented';
  readonly comments: readonly InlineComment[];
}

export interface InlineComment {
  /** What a worker passes as `message` to answer it. */
  readonly id: string;
  readonly anchor: string;
  readonly path: string;
  readonly line: number | null;
  readonly text: string;
}

/** A commit's checks, once they have settled. No failures means green. */
export interface CiResult extends Occurrence {
  readonly kind: 'ci';
  readonly commit: string;
  /** On the default branch the thread is the commit itself, which has no discussion. */
  readonly onDefaultBranch: boolean;
  readonly failures: readonly CiFailure[];
}

export interface CiFailure {
  readonly name: string;
  readonly url: string;
  /** The end of the job's log, or the check's own description where there is no log. */
  readonly log: string;
}

/** A pull request closed, reopened or got a new head. */
export interface PullChange extends Occurrence {
  readonly kind: 'pull';
  readonly state: 'open' | 'merged' | 'closed';
  readonly head: string;
}

export interface Conflict extends Occurrence {
  readonly kind: 'conflict';
  readonly head: string;
}

/** Something happened to a thread itself. Pull requests close and reopen by `PullChange`. */
export interface ThreadChange extends Occurrence {
  readonly kind: 'thread';
  readonly change: 'closed' | 'reopened' | 'locked' | 'unlocked' | 'deleted' | 'transferred';
}
