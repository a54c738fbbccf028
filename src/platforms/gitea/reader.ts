import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { FeedNews, Reading, ReviewLists, ThreadReader, ThreadVisitor } from '../shared/connection.ts';
import { Edits } from '../shared/edits.ts';
import { answered, ForgeError, nothingOn } from '../shared/forge-error.ts';
import { type Comment, type Issue, type IssueEvent, type PullPayload, toIso } from '../shared/items.ts';
import type { ForgeCursor } from '../shared/polling/cursor.ts';
import type { ForgePoll } from '../shared/polling/forge-poll.ts';
import { onThread } from '../shared/threads.ts';
import { understood } from './api.ts';
import { currentBodyVersion } from './body-version.ts';
import type { GiteaClient } from './client.ts';
import { draftTitle } from './conventions.ts';
import { readFeeds } from './feeds.ts';
import { readReviews } from './reviews.ts';
import type { TimelineItem } from './schemas.ts';

/** Gitea takes a moment to work out whether a pull request merges, however short `settleTime` is. In seconds. */
const shortestCheck = 3;

export class GiteaReader implements ThreadReader {
  readonly reviewLag = 0;
  readonly #client: GiteaClient;
  readonly #checkTime: number;
  /** A thread's stamp means something only beside its timeline, so the two are read together. */
  readonly #timelines = new WeakMap<Issue, readonly TimelineItem[]>();
  readonly #unmergeable = new LRUCache<number, { commits: string; since: number }>({
    maxSize: 10_000,
    sizeCalculation: () => 1,
  });

  constructor(client: GiteaClient, settleTime: number) {
    this.#client = client;
    this.#checkTime = Math.max(shortestCheck, settleTime / 1000);
  }

  async item(visitor: ThreadVisitor, number: number, isPull?: boolean): Promise<Issue | PullPayload> {
    const client = this.#client;
    const found = await this.#read(visitor.reading, number, isPull);
    const timeline = await readTimeline(client, visitor, number);
    const known = await visitor.knownThread?.(client.ids.thread(number));
    const item = { ...found, bodyVersion: currentBodyVersion(found, timeline, known?.bodyVersion) };
    this.#timelines.set(item, timeline);
    return item;
  }

  async events(_visitor: ThreadVisitor, item: Issue): Promise<IssueEvent[]> {
    return this.#timelineOf(item).flatMap((event) => {
      const { from = '', to = '' } = event.rename ?? {};
      return draftTitle.test(from) && !draftTitle.test(to)
        ? [event, { ...event, event: 'ready_for_review' }]
        : event;
    });
  }

  async comments(visitor: ThreadVisitor, number: number, since?: number): Promise<Comment[]> {
    const query = since === undefined ? undefined : { since: toIso(since) };
    const items = await this.#client.listOnce(`issues/${number}/comments`, { ...visitor.reading, query });
    return visitor.parse(this.#client.schemas.comment, items, 'issues/comments', number);
  }

  reviews(visitor: ThreadVisitor, pull: PullPayload): Promise<ReviewLists> {
    return readReviews(this.#client, visitor, pull.number, this.#timelineOf(pull));
  }

  async referrers(item: Issue): Promise<string[]> {
    return this.#timelineOf(item).flatMap(({ referrer }) => referrer ?? []);
  }

  /** No API of Gitea tells who edited. */
  async edits(): Promise<Edits> {
    return new Edits(new Map());
  }

  feeds(context: ForgePoll, cursor: ForgeCursor): Promise<FeedNews> {
    return readFeeds(this.#client, context, cursor);
  }

  #timelineOf(item: Issue): readonly TimelineItem[] {
    return this.#timelines.get(item) ?? [];
  }

  async #read(reading: Reading, number: number, isPull?: boolean): Promise<Issue | PullPayload> {
    const client = this.#client;
    try {
      const issue = isPull ? undefined : await client.get(client.schemas.issue, `issues/${number}`, reading);
      if (issue && !issue.pull_request) return issue;
      return this.#withConflict(await client.get(client.schemas.pull, `pulls/${number}`, reading));
    } catch (error) {
      if (!answered(error, 404)) throw error;
      // What is only switched off or out of reach gives a 404 too, and must not pass for deleted.
      const repository = await client.readRepository(reading).catch(nothingOn(404));
      if (isPull ? repository?.has_pull_requests : repository?.has_issues) throw error;
      const cause = repository ? `${isPull ? 'pull requests' : 'issues'} are switched off` : 'access is lost';
      throw new ForgeError(`#${number} cannot be read, since ${cause}`, { kind: 'refused' });
    }
  }

  /** Gitea also calls a pull request unmergeable while it checks, so only one that stays so has a conflict. */
  #withConflict(pull: PullPayload): PullPayload {
    if (pull.mergeable !== false) {
      this.#unmergeable.delete(pull.number);
      return pull;
    }
    const commits = `${pull.head.sha} ${pull.base.sha}`;
    const seen = this.#unmergeable.get(pull.number);
    const since = seen?.commits === commits ? seen.since : this.#client.now;
    this.#unmergeable.set(pull.number, { commits, since });
    return this.#client.now - since < this.#checkTime ? { ...pull, mergeable: null } : pull;
  }
}

/** Oldest first. */
export async function readTimeline(
  client: GiteaClient,
  visitor: ThreadVisitor,
  number: number,
): Promise<TimelineItem[]> {
  const path = `issues/${number}/timeline`;
  const items = await client.listOnce(path, visitor.reading);
  return visitor.parse(client.schemas.timelineItem, items, path, number).sort((a, b) => a.id - b.id);
}

/** For where one item that cannot be read might be the one that matters. */
export const strictly: ThreadVisitor = {
  reading: {},
  parse: (schema, items, path) => understood(z.array(schema), items, `list of ${path}`),
};

export function readPull(client: GiteaClient, thread: ThreadId): Promise<PullPayload> {
  return onThread(client, thread, (number) => client.get(client.schemas.pull, `pulls/${number}`));
}
