import { z } from 'zod';
import type { FeedNews } from '../shared/connection.ts';
import { stamp, toIso } from '../shared/items.ts';
import { fingerprint, type ForgeCursor, overlap, type Position } from '../shared/polling/cursor.ts';
import type { ForgePoll } from '../shared/polling/forge-poll.ts';
import type { Client } from './client.ts';
import { commentSchema, issueSchema, pullSchema } from './payloads.ts';

/** A repository-wide list, sorted by when its items changed. */
interface Feed<T> {
  readonly path: string;
  readonly schema: z.ZodType<T>;
  readonly query: Readonly<Record<string, string | number>>;
  readonly takesSince: boolean;
}

const issueFeed = {
  path: 'issues',
  schema: issueSchema,
  query: { state: 'all', per_page: 100 },
  takesSince: true,
};
const commentFeed = {
  path: 'issues/comments',
  schema: commentSchema,
  query: { per_page: 100 },
  takesSince: true,
};
const pullFeed = {
  path: 'pulls',
  schema: pullSchema,
  query: { state: 'all', per_page: 30 },
  takesSince: false,
};

interface FeedChanges<T> {
  readonly items: readonly T[];
  readonly position: Position;
}

interface ListedEntry {
  readonly raw: unknown;
  readonly at: number;
  readonly print: string;
}

export async function readFeeds(client: Client, context: ForgePoll, cursor: ForgeCursor): Promise<FeedNews> {
  const issues = await readFeed(client, context, issueFeed, cursor.issues);
  const pulls = await readFeed(client, context, pullFeed, cursor.pulls);
  // Comments wait for a catch-up of the threads, so that no follow-up comes before its request.
  const isBehind = Boolean(issues.position.catchUp ?? pulls.position.catchUp);
  const comments = isBehind
    ? { items: [], position: cursor.comments }
    : await readFeed(client, context, commentFeed, cursor.comments);
  return {
    positions: { issues: issues.position, pulls: pulls.position, comments: comments.position },
    changed: [
      ...issues.items
        .filter((issue) => !issue.pull_request)
        .map((issue) => ({ number: issue.number, changedAt: issue.updated_at, issue, isRoutine: false })),
      ...pulls.items.map(({ number, updated_at }) => ({
        number,
        changedAt: updated_at,
        isPull: true,
        isRoutine: false,
      })),
    ],
    comments: comments.items.map((comment) => ({
      number: Number(comment.issue_url.split('/').at(-1)),
      comment,
    })),
  };
}

/** Reads the item versions that are new since a position, in two requests at most. */
async function readFeed<T>(
  client: Client,
  context: ForgePoll,
  feed: Feed<T>,
  position: Position,
): Promise<FeedChanges<T>> {
  if (position.catchUp) return catchUp(client, context, feed, position, position.catchUp);

  const page = await readPage(client, context, feed, position.since, { direction: 'desc', page: 1 });
  const newest = Math.max(position.since, ...page.entries.map(({ at }) => at));
  // `since` moves only with new items, so that an idle feed keeps its URL and its ETag.
  if (!page.hasNext)
    return news(context, feed, page.entries, position, { since: Math.max(position.since, newest - overlap) });

  // A burst that was read already is gone through only once more, when nothing can turn up late in it.
  const isIdle =
    page.entries.every(({ print }) => print in position.seen) && context.client.now <= newest + overlap;
  if (isIdle) return { items: [], position };
  return catchUp(client, context, feed, position, {
    began: context.client.now,
    since: position.since,
    page: 1,
  });
}

/**
 * Following pages would lose items as edits and deletions shift them, so this reads oldest first and moves
 * `since` instead. Pull requests have no `since` but are never deleted: newest first, none can slip past.
 */
async function catchUp<T>(
  client: Client,
  context: ForgePoll,
  feed: Feed<T>,
  position: Position,
  step: NonNullable<Position['catchUp']>,
): Promise<FeedChanges<T>> {
  const direction = feed.takesSince ? 'asc' : 'desc';
  const { entries, hasNext } = await readPage(client, context, feed, step.since, {
    direction,
    page: step.page,
  });
  const since = Math.max(position.since, step.began - overlap);
  if (!hasNext) return news(context, feed, entries, position, { since });

  const reached = Math.max(...entries.map(({ at }) => at)) - 1;
  const next =
    feed.takesSince && reached > step.since ? { since: reached, page: 1 } : { page: step.page + 1 };
  return news(context, feed, entries, position, { since, catchUp: { ...step, ...next } });
}

async function readPage<T>(
  client: Client,
  context: ForgePoll,
  feed: Feed<T>,
  since: number,
  order: { direction: 'asc' | 'desc'; page: number },
): Promise<{ entries: ListedEntry[]; hasNext: boolean }> {
  const query = { ...feed.query, sort: 'updated', ...order, ...(feed.takesSince && { since: toIso(since) }) };
  const { items, hasNext } = await client.page(feed.path, { ...context.reading, query });
  const entries = items
    .map((raw) => ({
      raw,
      at: z.object({ updated_at: stamp }).safeParse(raw).data?.updated_at ?? since,
      // Of the parsed item, since the raw one holds counters that change with unrelated activity.
      print: fingerprint(feed.schema.safeParse(raw).data ?? raw),
    }))
    .filter(({ at }) => at >= since);
  return { entries, hasNext: hasNext && entries.length === items.length };
}

function news<T>(
  context: ForgePoll,
  feed: Feed<T>,
  entries: readonly ListedEntry[],
  from: Position,
  to: Omit<Position, 'seen'>,
): FeedChanges<T> {
  const unseen = entries.filter(({ print }) => !(print in from.seen)).map(({ raw }) => raw);
  const versions = [...Object.entries(from.seen), ...entries.map(({ print, at }) => [print, at] as const)];
  const seen = Object.fromEntries(versions.filter(([, at]) => at >= to.since));
  return { items: context.parse(feed.schema, unseen, feed.path), position: { ...to, seen } };
}
