import type { Person } from './person.ts';
import type { PictureLink } from './picture.ts';
import type { Firing } from './schedule.ts';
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
  /** Another wrote the text. Its sender has only edited it, labelled it or passed it on. */
  readonly isRelayed?: true;
  /** Where inside the thread an answer belongs, such as an inline review thread. */
  readonly anchor?: string;
  /** Of an inline comment that is no part of a review, such as a reply. */
  readonly inline?: InlinePlace;
  readonly review?: Review;
  /** It is a press of a button, under the reply that has this key and the message's URL. */
  readonly button?: { readonly key: string };
  /** Pictures that its source shows with it, whether or not the text refers to them. */
  readonly attached?: readonly PictureLink[];
  /** It is a schedule's instruction, which no person has just written. */
  readonly firing?: Firing;
}

export interface Review {
  readonly verdict: 'approved' | 'changesRequested' | 'commented';
  readonly comments: readonly InlineComment[];
}

/** What an inline comment is about. */
export interface InlinePlace {
  readonly path: string;
  /** The last line of a range. Null for the file as a whole. */
  readonly line: number | null;
  readonly startLine?: number;
  /** The version of the file that the numbers count in. A removed line is only in the base's. */
  readonly side?: 'base' | 'head';
  /** The commit that the numbers belong to, where those lines have changed since. */
  readonly outdatedSince?: string;
  /** The diff, up to the last line that the comment is about. */
  readonly hunk?: string;
  /** Of a reply: the first comment of its inline thread, and the latest before it. */
  readonly earlier?: readonly EarlierComment[];
}

export interface EarlierComment {
  readonly author: string;
  readonly text: string;
}

export interface InlineComment extends InlinePlace {
  /** What a worker passes as `message` to answer it. */
  readonly id: string;
  readonly anchor: string;
  readonly text: string;
}

/** A commit's checks, once they have settled or a failure has waited long enough for the rest. No failures means green. */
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

/** A pull request closed, reopened or got a new head, or something else that bears on its merge changed. */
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
