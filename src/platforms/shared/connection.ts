// What the code in this folder needs of a forge's adapter.
import type { Response } from 'undici';
import type { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { ListedRepository } from '../forge-account.ts';
import type { ListenAddress } from '../listen.ts';
import type { Permit } from '../source.ts';
import type { SpareWrites } from '../spare-writes.ts';
import type { AuthoredText } from './authored-text.ts';
import type { Check } from './checks.ts';
import type { Edits } from './edits.ts';
import type { RepositoryIds } from './ids.ts';
import type { Comment, InlinePayload, Issue, IssueEvent, PullPayload, ReviewPayload } from './items.ts';
import type { ForgeCursor } from './polling/cursor.ts';
import type { ForgePoll } from './polling/forge-poll.ts';
import type { Visit } from './polling/visit.ts';
import type { ForgeReferences } from './references.ts';
import type { HintRepeater } from './webhook/hints.ts';
import type { Write, WriteCall } from './write-lane.ts';

/** Durations are in milliseconds. */
export interface AccountOptions {
  /** Names and patterns, in lower case. */
  readonly repositories: readonly string[];
  /** Adding this label addresses Steward. */
  readonly label: string;
  readonly pollInterval: number;
  /** The least time between writes. */
  readonly writeInterval: number;
  /** How long after an unclear write its effect is taken to be visible. */
  readonly settleTime: number;
  readonly requestTimeout: number;
  /** How long a commit's checks must be quiet before they count as settled. */
  readonly ciSettle: number;
  readonly webhook?: WebhookOptions;
}

export interface WebhookOptions extends ListenAddress {
  readonly secret: string;
}

/** One repository, as one account sees it. */
export interface ForgeConnection {
  /** The forge's name in a sentence. */
  readonly title: string;
  readonly account: Person;
  readonly handles: readonly string[];
  readonly options: AccountOptions;
  /** As the latest listing has it. */
  entry: ListedRepository;
  readonly references: ForgeReferences;
  readonly client: RepositoryClient;
  readonly reader: ThreadReader;
  readonly checks: CheckReader;
  readonly repeater: HintRepeater;
}

export interface RepositoryFacts {
  readonly id: number;
  readonly full_name: string;
  readonly html_url: string;
  readonly default_branch: string;
}

export interface Reading {
  readonly signal?: AbortSignal;
  /** Asks past any cache. */
  readonly fresh?: boolean;
  /** The caller makes sure afterwards that the repository had its name all along. */
  readonly checksName?: boolean;
}

/** A path without a leading slash is inside the repository, whatever it is called now. */
export interface RepositoryClient {
  readonly ids: RepositoryIds;
  /** As last read. */
  readonly repository: RepositoryFacts;
  /** The forge's clock at its latest answer, in seconds. */
  readonly now: number;
  readRepository(reading?: Reading): Promise<RepositoryFacts>;
  get<T>(schema: z.ZodType<T>, path: string, reading?: Reading): Promise<T>;
  inWriteLane<T>(permit: Permit | undefined, work: (write: Write) => Promise<T>): Promise<T>;
  readonly spareWrites: SpareWrites;
  /** Past the lane. Only for a write that `spareWrites` has allowed. */
  writeAside(call: WriteCall): Promise<unknown>;
}

/** Whoever reads a thread: a poll, or a reader of its discussion. */
export interface ThreadVisitor {
  readonly reading: Reading;
  knownThread?(thread: ThreadId): Promise<Thread | undefined>;
  /** The well-formed items of a list. */
  parse<T>(schema: z.ZodType<T>, items: readonly unknown[], path: string, thread?: number): T[];
}

export interface ReviewLists {
  readonly reviews: readonly ReviewPayload[];
  readonly inlines: readonly InlinePayload[];
}

export interface ThreadReader {
  /** For how many milliseconds a review may be listed without all of its inline comments. */
  readonly reviewLag: number;
  /** `isPull` saves a request where that is known. */
  item(visitor: ThreadVisitor, number: number, isPull?: boolean): Promise<Issue | PullPayload>;
  /** Oldest first. */
  events(visitor: ThreadVisitor, item: Issue): Promise<readonly IssueEvent[]>;
  comments(visitor: ThreadVisitor, number: number, since?: number): Promise<Comment[]>;
  reviews(visitor: ThreadVisitor, pull: PullPayload): Promise<ReviewLists>;
  /** The URLs of the threads that refer to this one. */
  referrers(item: Issue): Promise<readonly string[]>;
  /** Throws if the forge cannot tell for now. What it cannot tell for good is left unknown. */
  edits(texts: readonly AuthoredText[], signal?: AbortSignal): Promise<Edits>;
  /** What has changed in the whole repository since the cursor. */
  feeds(context: ForgePoll, cursor: ForgeCursor): Promise<FeedNews>;
  /** Whether a failure that reads like a deletion only means that issues are switched off. */
  areIssuesOff?(error: unknown): boolean;
}

export interface FeedNews {
  readonly positions: Pick<ForgeCursor, 'issues' | 'pulls' | 'comments'>;
  readonly changed: readonly Visit[];
  readonly comments: readonly { readonly number: number; readonly comment: Comment }[];
}

export interface CheckReading extends Reading {
  /** The head of the default branch also carries the runs that a schedule, a comment or a person started. */
  readonly onDefaultBranch?: boolean;
  /** Reads every status, and not only the newest, to learn when each began. */
  readonly withHistory?: boolean;
  /** There is no sign of a change, so two requests must do unless they show one. */
  readonly isRoutine?: boolean;
}

export interface CheckReader {
  /** Some of a commit's checks may be hidden from this account. */
  readonly areIncomplete: boolean;
  on(commit: string, reading: CheckReading): Promise<Check[]>;
  /** Only where one check can stand for several jobs. */
  failedJobs?(check: Check, reading: Reading): Promise<Check[]>;
  /** The log of a check that has a `job`, if it can be found. */
  openLog(
    check: Check & { readonly job: number },
    commit: string,
    signal: AbortSignal,
  ): Promise<Response | undefined>;
}
