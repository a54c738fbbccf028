import type { Installation } from './installation.ts';
import type { Repository } from './repository.ts';

export type Permission = 'admin' | 'maintain' | 'write' | 'triage' | 'read' | 'none';

export interface Account {
  id: number;
  login: string;
  type: 'User' | 'Bot' | 'Organization';
  /** On every repository that is no fork, and has no other permission for it. */
  permission: Permission;
  deleted?: boolean;
  /** Its posts are the ones that a story must expect. */
  isSteward?: boolean;
}

/** What a request's credential is: a person's token, an App's key, or an installation token. */
export type Proof = 'token' | 'appKey' | 'installation';

/** Who makes a request, and how far their token reaches. */
export interface Credential {
  /** Undefined when anonymous. */
  viewer?: Account;
  proof?: Proof;
  installation?: Installation;
  /** For a token that is for some repositories only. It can still read any public one. */
  covers?: (repository: Repository) => boolean;
}

export interface Stored {
  id: number;
  createdAt: string;
  updatedAt: string;
  /** A finer clock than the stamps, which backdating leaves alone. List lag goes by it. */
  storedAt: number;
}

export interface Reaction extends Stored {
  author: Account;
  content: string;
}

export interface Writing extends Stored {
  author: Account;
  body: string | null;
  reactions: Reaction[];
  /** Once it has been edited: each version of the body, newest first, down to the original. */
  versions?: { editor: Account; at: string; body: string | null }[];
}

export interface Label {
  id: number;
  name: string;
}

/** An issue, or the issue that every pull request also is. */
export interface Thread extends Writing {
  repository: Repository;
  number: number;
  title: string;
  labels: Label[];
  assignees: Account[];
  closed?: { by: Account; at: string; reason: string };
  lock?: { reason: string | null };
  gone?: 'deleted' | { transferredTo: Thread };
  pull?: Pull;
  /** All that was ever published here, in order, even if deleted since. */
  posts: Post[];
}

export interface Pull {
  id: number;
  head: { repository: Repository; ref: string; sha: string };
  base: { ref: string; sha: string };
  draft: boolean;
  requestedReviewers?: Account[];
  /** In its base's merge queue. */
  queued?: boolean;
  merge?: { by: Account; sha: string };
}

export type PullThread = Thread & { pull: Pull };

export interface Comment extends Writing {
  kind: 'comment';
  thread: Thread;
}

export interface Review extends Writing {
  kind: 'review';
  thread: PullThread;
  state: 'PENDING' | 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';
  commit: string;
  submittedAt?: string;
}

export interface Place {
  path: string;
  line: number;
  side: 'LEFT' | 'RIGHT';
  /** The first line of a range. */
  start?: Pick<Place, 'line' | 'side'>;
  position: number;
  hunk: string;
}

/** A reply has the place of its thread's first comment, and so that comment's commit. */
export type CommitPlace = Place & { commit: string };

export interface InlineComment extends Writing {
  kind: 'inline';
  thread: PullThread;
  review: Review;
  place: CommitPlace;
  inReplyTo?: number;
  /** Of the first comment of a review thread. */
  resolvedBy?: Account;
}

export type Post = Comment | Review | InlineComment;

export interface ThreadEvent extends Stored {
  thread: Thread;
  event: string;
  actor: Account;
  details: Record<string, unknown>;
  /** Of a `cross-referenced` event, which only the timeline shows. */
  source?: Thread;
  /** Of a change of base. Only GraphQL shows the names. */
  bases?: { oldBase: string; newBase: string };
}

export interface Status extends Stored {
  sha: string;
  creator: Account;
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
}

export interface CheckRun extends Stored {
  sha: string;
  creator: Account;
  suite: number;
  name: string;
  status: string;
  conclusion: string | null;
  detailsUrl?: string;
  output: { title?: string; summary?: string; text?: string };
  log: string;
}

/** Its jobs are the check runs of its suite. */
export interface WorkflowRun extends Stored {
  sha: string;
  suite: number;
  /** The workflow's. */
  name: string;
  event: string;
  branch: string | null;
  /** The conclusion of a run that ended before it had a job. */
  ending?: string;
  /** Absent for the first. */
  attempt?: number;
}

// Above 32 bits, as GitHub's are.
let lastId = 5_000_000_000;

export const nextId = () => ++lastId;

export const stamp = (time = Date.now()) => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

export function stored(): Stored {
  const now = stamp();
  return { id: nextId(), createdAt: now, updatedAt: now, storedAt: performance.now() };
}

export function writing(author: Account, body: string | null): Writing {
  return { ...stored(), author, body, reactions: [] };
}

export const isPull = (thread: Thread): thread is PullThread => thread.pull !== undefined;

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
