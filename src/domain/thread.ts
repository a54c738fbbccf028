import type { Person } from './person.ts';

/** The source's name, a colon and the source's own id: `github:12`. */
export type ThreadId = string;

export interface Thread {
  readonly id: ThreadId;
  readonly url: string;
  readonly title: string;
  readonly author: Person;
  readonly open: boolean;
  /** Present when the thread is a pull request. */
  readonly pull?: PullRequest;
  /** Only from a source that keeps no record of edits to a thread's opening. */
  readonly bodyVersion?: BodyVersion;
}

/** The opening's text as Steward last saw it. */
export interface BodyVersion {
  readonly digest: string;
  /** The latest second in which it can have been edited. Absent if it never was. */
  readonly edit?: { readonly at: number; readonly isCertain: boolean };
}

export interface PullRequest {
  readonly thread: ThreadId;
  readonly number: number;
  /** How people refer to it on its forge. Read it with `pullLabel`. */
  readonly label?: string;
  readonly url: string;
  readonly state: 'open' | 'merged' | 'closed';
  readonly head: string;
  readonly branch: string;
  readonly base: string;
  /** The head lives in another repository, or in one that is gone. */
  readonly fork: boolean;
}

/** Where a reply goes. The anchor, which only the source can read, names a place inside the thread. */
export interface Address {
  readonly thread: ThreadId;
  readonly anchor?: string;
}

export function sourceOf(thread: ThreadId): string {
  return thread.slice(0, thread.indexOf(':'));
}

/** Records of ledger format 1 have no label, and are all of one forge. */
export const pullLabel = ({ label, number }: PullRequest): string => label ?? `#${number}`;
