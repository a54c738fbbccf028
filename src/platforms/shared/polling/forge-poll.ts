import { z } from 'zod';
import type { Thread, ThreadId } from '../../../domain/thread.ts';
import type { Trigger } from '../../../domain/trigger.ts';
import type { RepositoryPollRequest } from '../../forge-account.ts';
import type { OwnPost, Skipped } from '../../source.ts';
import type {
  ForgeConnection,
  Reading,
  RepositoryClient,
  ThreadReader,
  ThreadVisitor,
} from '../connection.ts';
import { describeZodError } from '../forge-error.ts';
import type { RepositoryIds } from '../ids.ts';
import type { Issue, IssueEvent, PullPayload } from '../items.ts';
import { fingerprint, type Followed, type ForgeCursor, overlap } from './cursor.ts';
import type { MessageCandidate } from './messages.ts';

const identity = z
  .object({ id: z.number().optional(), number: z.number().optional(), issue_url: z.string().optional() })
  .catch({});

/** An issue or a pull request as it was just read, with its events, oldest first. */
export interface Visited<Item = Issue | PullPayload> {
  readonly item: Item;
  readonly events: readonly IssueEvent[];
}

/** One poll's surroundings, and what it has found so far. */
export class ForgePoll implements ThreadVisitor {
  readonly connection: ForgeConnection;
  readonly client: RepositoryClient;
  readonly ids: RepositoryIds;
  readonly reader: ThreadReader;
  readonly request: RepositoryPollRequest;
  readonly reading: Reading;
  readonly start: number;
  /** The first poll only learns what is history, so it waits for nothing to settle. */
  readonly isFirst: boolean;
  readonly watched: ReadonlySet<number>;

  readonly triggers = new Map<string, Trigger>();
  /** Messages whose sender is not known yet. */
  readonly candidates = new Map<string, MessageCandidate>();
  readonly threads = new Map<ThreadId, Thread>();
  readonly ownPosts: OwnPost[] = [];
  readonly skipped: Skipped[] = [];
  /** Threads with something under way, which the next poll should read again. */
  readonly unsettled = new Set<number>();
  readonly locked: Set<number>;
  readonly followed: Map<number, Followed>;
  /** When each issue that came from another repository did so. */
  readonly arrivals: Map<number, number>;

  readonly #history: ReadonlySet<string>;

  constructor(connection: ForgeConnection, request: RepositoryPollRequest, cursor: ForgeCursor) {
    this.connection = connection;
    this.client = connection.client;
    this.ids = connection.client.ids;
    this.reader = connection.reader;
    this.request = request;
    this.reading = { signal: request.signal, checksName: true };
    this.start = cursor.start;
    this.isFirst = request.cursor === undefined;
    this.watched = new Set(request.watched.flatMap((thread) => this.ids.numberOf(thread) ?? []));
    this.locked = new Set(cursor.agenda.locked.filter((number) => this.watched.has(number)));
    this.followed = new Map(
      cursor.agenda.followed?.filter(([number]) => this.watched.has(number) || number === 0),
    );
    this.arrivals = new Map(cursor.arrivals);
    this.#history = new Set(cursor.history);
  }

  /** 0 for a thread that has always been here. */
  arrivalOf(thread: ThreadId): number {
    return this.arrivals.get(this.ids.numberOf(thread) ?? 0) ?? 0;
  }

  /**
   * Earlier words are history. A transfer copies an issue's under new ids, though they were said in another repository.
   * Only the last ones count here, since nobody may have read them there.
   */
  startOf(thread: ThreadId): number {
    return Math.max(this.start, this.arrivalOf(thread) - overlap);
  }

  /** Neither stored nor from before the first start. */
  async isNew(trigger: string): Promise<boolean> {
    return !this.#history.has(trigger) && !(await this.request.isRecorded(trigger));
  }

  async add(trigger: Trigger): Promise<void> {
    if (await this.isNew(trigger.id)) this.triggers.set(trigger.id, trigger);
  }

  /** Whether the rest of something with this stamp may still turn up. */
  mayLag(stamp: number): boolean {
    return !this.isFirst && this.client.now <= stamp + overlap;
  }

  knownThread(thread: ThreadId): Promise<Thread | undefined> {
    return this.request.knownThread(thread);
  }

  /** Sets malformed items aside. */
  parse<T>(schema: z.ZodType<T>, items: readonly unknown[], path: string, thread?: number): T[] {
    return items.flatMap((item) => {
      const parsed = schema.safeParse(item);
      if (parsed.success) return [parsed.data];
      const { id = fingerprint(item), number, issue_url } = identity.parse(item);
      const home = thread ?? number ?? Number(issue_url?.split('/').at(-1));
      this.skip(
        `${path}/${id}`,
        home,
        `${this.connection.title} sent a malformed item in ${path}: ${describeZodError(parsed.error)}`,
      );
      return [];
    });
  }

  skip(id: string, number: number, reason: string): void {
    this.skipped.push({
      id: this.ids.of(id),
      ...(number > 0 && { thread: this.ids.thread(number) }),
      reason,
    });
  }
}
