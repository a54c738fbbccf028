import type { FailedRun } from '../domain/forge-action.ts';
import type { Thread, ThreadId } from '../domain/thread.ts';
import type { CiFailure } from '../domain/trigger.ts';
import type { Permit } from './source.ts';

export const mostHits = 10;
export const issuesPerPage = 30;
/** In characters. */
export const longestDiff = 200_000;

/** What the models' tools need of a forge. An optional member is a capability. */
export interface ForgeTools {
  /** Adding it addresses Steward. */
  readonly triggerLabel: string;
  /** Those that exist, and can be set. */
  labels(): Promise<string[]>;
  /** Those that a thread has, and those that Steward has given it since then, even if they were taken off. */
  labelsGiven(thread: ThreadId, since: string): Promise<string[]>;
  /** The thread's labels that the forge would take off if these were added. */
  labelsDisplaced?(thread: ThreadId, labels: readonly string[]): Promise<string[]>;
  /** This repository's threads, and no other's. At most `mostHits`. */
  search(query: ThreadQuery): Promise<SearchHit[]>;
  /** Newest first, and none past the end. Pull requests may be among them. */
  openIssues(page: number): Promise<SearchHit[]>;
  /** A pull request's diff, up to `longestDiff`. */
  diff(thread: ThreadId): Promise<PullDiff>;
  ciOf(commit: string): Promise<CiReport>;
  readonly reruns?: Rerunner;
  readonly reviewThreads?: ReviewThreads;
}

export interface ThreadQuery {
  /** All must occur. None holds a space, a quote or a colon, or starts with a sign. */
  readonly words: readonly string[];
  readonly kind?: 'issues' | 'pulls';
  readonly state?: 'open' | 'closed';
}

export interface SearchHit {
  readonly thread: Thread;
  readonly isPull: boolean;
  readonly labels: readonly string[];
  readonly body: string;
  readonly updatedAt: string;
}

export interface PullDiff {
  readonly text: string;
  readonly isCut: boolean;
}

export interface CiReport {
  readonly checks: readonly { readonly name: string; readonly state: string }[];
  readonly failures: readonly CiFailure[];
}

export interface Rerunner {
  failedRuns(commit: string): Promise<FailedRun[]>;
  /** `running`: its other jobs have yet to end. `rerun`: it has had a later attempt, by anyone. */
  stateOf(run: FailedRun): Promise<'ended' | 'running' | 'rerun'>;
  start(run: FailedRun, permit: Permit): Promise<void>;
}

export interface ReviewThreads {
  /** The forge's own id for the review thread at this anchor, unless it is resolved or gone. */
  unresolved(thread: ThreadId, anchor: string): Promise<string | undefined>;
  resolve(id: string, permit: Permit): Promise<void>;
}
