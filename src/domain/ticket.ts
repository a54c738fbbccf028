import type { Approval, ApprovedPlan } from './approval.ts';
import type { BranchSpec } from './change.ts';
import type { Delivery, Offer } from './delivery.ts';
import type { Reruns, Resolution } from './forge-action.ts';
import type { Strength } from './mandate.ts';
import type { Note } from './note.ts';
import type { Person } from './person.ts';
import type { RepositoryKey } from './repository.ts';
import type { Firing } from './schedule.ts';
import type { Address, PullRequest, ThreadId } from './thread.ts';

export type Outcome = 'completed' | 'merged' | 'closed' | 'dropped' | 'stopped';

/**
 * All that the rules know of one piece of work. Times are milliseconds since the epoch.
 * It is stored as JSON, so a new field is optional or needs a migration. open-ticket.ts gives the first values.
 */
export interface Ticket {
  readonly id: string;
  readonly repository: RepositoryKey;
  /** The batch whose request it has. */
  readonly batch?: string;
  readonly title: string;
  /** From the newest mandate. */
  readonly requester: Person;
  readonly strength: Strength;
  /** Of a schedule's ticket: the newest run that it has taken. */
  readonly firing?: Firing;
  readonly origin: Address;
  /** The origin thread closed, or went, after the request. */
  readonly originClosed: boolean;
  readonly subscriptions: readonly Subscription[];

  readonly outcome: Outcome | null;
  /** What stands if a resumed ticket makes no new commits. */
  readonly earlierOutcome: Outcome | null;
  readonly stop: Stop | null;
  readonly revoked: boolean;

  readonly line: BranchSpec;
  /** The request named its base, so the default branch never takes that one's place. */
  readonly isBaseAsked?: boolean;
  /** Its own branches are the stem, then the stem with `-2`, and so on. */
  readonly branchStem: string;
  readonly branchCount: number;
  readonly pulls: readonly Pull[];

  readonly assignments: readonly Assignment[];
  readonly slot: 'none' | 'wanted' | 'held';
  /** Where its directory and session are. Null until its first slot, and after that runner was lost. */
  readonly runner: string | null;
  /** The newest commit that was reported ready on this branch. A rebuilt clone starts from it. */
  readonly handedIn: string | null;
  /** Counts the steps that have ended. A result or tool call from an older epoch is refused. */
  readonly epoch: number;
  readonly prepared: boolean;
  readonly session: Session | null;
  readonly turn: Turn | null;
  readonly jobs: readonly Job[];
  readonly delivery: Delivery | null;
  /** A write that others can see has begun. Nothing ends the assignment until its result is known. */
  readonly claim: 'publish' | 'merge' | null;
  readonly merge: { readonly asked: number; readonly considered: number; readonly refusal: string | null };

  readonly inbox: readonly Input[];
  readonly notes: readonly Note[];
  /** Where the person who set off the present stretch of work wrote. */
  readonly asker: Address | null;
  readonly owesAnswer: boolean;
  /** The messages that the worker was given and has not replied to. The summary of its next `ready` answers them. */
  readonly unanswered?: readonly { readonly id: string; readonly to: Address }[];
  /** It has posted a review since a person last spoke. That is its answer, so no summary or second review follows. */
  readonly hasReviewed?: boolean;
  readonly reruns?: Reruns;
  /** They wait for the delivery of the commit that answers them. */
  readonly resolutions?: readonly Resolution[];

  /** The newest report but for `progress`, which counts only as having reported. */
  readonly report: { readonly state: ReportState; readonly summary: string } | null;
  readonly question: string | null;
  readonly hold: Hold | null;
  readonly approval?: Approval | null;
  /** What a report gave for the pull request, until it is delivered. The report of a correction need not repeat it. */
  readonly owedText?: Pick<Offer, 'title' | 'body'> | null;
  /** The one commit whose size a person has approved. */
  readonly sizeWaivedFor?: string;
  /** The base that it was measured against. Against another, the same commit is another change. */
  readonly sizeWaivedOn?: string;
  /** Nothing is pushed until a person approves a plan. */
  readonly needsPlan?: boolean;
  readonly plansPosted?: number;
  /** The newest that was approved. It goes to the worker, and into the pull request. */
  readonly approvedPlan?: ApprovedPlan;

  readonly spent: Spent;
  readonly turns: number;
  readonly idleSince: number | null;
  readonly retryAt: number | null;
  /** It owes a turn, and its model is down or limiting. It holds no slot meanwhile. */
  readonly awaitsModel?: boolean;
  /** Why its repository is not served now. It takes no step and holds no slot meanwhile. */
  readonly awaitsRepository?: string;
}

export interface Stop {
  readonly by: string;
  readonly to: Address;
  /** When the person asked for it, and in which message, if any. */
  readonly at?: number;
  readonly trigger?: string;
  readonly unread?: Unread;
  /** It gets no notice: that is posted already, or another Steward has the request. */
  readonly silent?: boolean;
  /** A commit whose push crossed the stop. */
  readonly landed?: string;
}

/** The messages that a stop called off: how many, and the first few. */
export interface Unread {
  readonly count: number;
  /** Of as many as the notice can say that it answers. */
  readonly ids: readonly string[];
  /** A text is quoted only in the thread where it was written. */
  readonly first: readonly { readonly by: string; readonly url: string; readonly text?: string }[];
}

export interface Subscription {
  readonly thread: ThreadId;
  /** A followed thread is context only. */
  readonly followed: boolean;
  readonly trouble: 'locked' | 'deleted' | 'transferred' | null;
}

export interface Pull extends PullRequest {
  readonly openedByTicket: boolean;
  /** An earlier ticket opened it, and no longer looks after it. */
  readonly inherited?: boolean;
  /** Present once Steward has given a result for it, with that result's commit, passed check and plan number, if any. */
  readonly delivered: { readonly commit?: string; readonly check?: string; readonly plan?: number } | null;
  /** It closed before the work went on to a new branch, so it no longer decides the ending. */
  readonly past: boolean;
}

export interface Assignment {
  readonly number: number;
  /** `closing` lasts until its processes are dead. */
  readonly state: 'running' | 'closing' | 'ended';
  readonly session: string | null;
}

export interface Session {
  readonly id: string;
  /** A digest of the standing instructions that it has read. */
  readonly instructions: string | null;
}

export interface Turn {
  /** What it has been offered: inputs by id, and the first so many notes. */
  readonly inputs: readonly string[];
  readonly notes: number;
  readonly instructions: string;
  readonly report: Report | null;
  /** Messages were put into it after its prompt. */
  readonly isSteered?: boolean;
}

export type ReportState = 'progress' | 'waiting' | 'plan' | 'ready' | 'blocked' | 'failed' | 'dropped';

export type Report =
  | ({ readonly state: 'ready' } & Offer)
  | { readonly state: Exclude<ReportState, 'ready'>; readonly summary: string; readonly question?: string };

export interface Job {
  readonly id: string;
  readonly command: string;
  /** When it is killed. Null once the ticket has handed over to a person: it then stays, and wakes nothing. */
  readonly deadline: number | null;
  readonly overdue: boolean;
}

export type Round = 'ci' | 'conflict' | 'bot' | 'policy';

/** A trigger that the worker has yet to read. */
export type Input =
  | { readonly id: string; readonly role: 'held'; readonly to: Address; readonly addressed: boolean }
  | { readonly id: string; readonly role: Exclude<Round, 'policy'>; readonly commit?: string }
  | { readonly id: string; readonly role: 'context' };

export interface Hold {
  readonly state: 'blocked' | 'failed';
  readonly reason: string;
  /** Only of the daily cap, which lifts by itself. */
  readonly until?: number;
  /** Its batch's budget is reached. */
  readonly isOfBatch?: boolean;
}

/** What the ticket has used since a person last spoke to it. */
export interface Spent {
  readonly turns: number;
  readonly corrections: number;
  readonly retries: number;
  /** Times in a row that work on the runner was cut off with no result, as when the service dies. */
  readonly interruptions: number;
  readonly rounds: Readonly<Record<Round, number>>;
}

export const nothingSpent: Spent = {
  turns: 0,
  corrections: 0,
  retries: 0,
  interruptions: 0,
  rounds: { ci: 0, conflict: 0, bot: 0, policy: 0 },
};
