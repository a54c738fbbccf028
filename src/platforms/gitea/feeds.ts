import type { z } from 'zod';
import type { FeedNews } from '../shared/connection.ts';
import { answered } from '../shared/forge-error.ts';
import { type Comment, toIso } from '../shared/items.ts';
import { fingerprint, type ForgeCursor, overlap, type Position } from '../shared/polling/cursor.ts';
import type { ForgePoll } from '../shared/polling/forge-poll.ts';
import type { GiteaClient } from './client.ts';

/** More changed threads than this are left to the next poll, which follows at once. */
const threadsPerPoll = 50;
const commentsPerPoll = 200;

/** The list of issues shows a change of any thread, but only the list of comments shows an edit of one. */
export async function readFeeds(
  client: GiteaClient,
  context: ForgePoll,
  cursor: ForgeCursor,
): Promise<FeedNews> {
  async function read<T extends Comment>(
    schema: z.ZodType<T>,
    path: string,
    from: Position,
    most: number,
  ): Promise<[T[], Position]> {
    const query = { state: 'all', since: toIso(from.since) };
    const began = client.now;
    const items = await client
      .listPages(path, { ...context.reading, query })
      .catch(async (error: unknown) => {
        // With issues and pull requests switched off there are no lists, and nothing to miss.
        if (answered(error, 404) && !(await client.readRepository(context.reading)).has_pull_requests)
          return [];
        throw error;
      });
    const listed = context.parse(schema, items, path);
    return unseen(listed, from, most, began);
  }

  const [threads, issues] = await read(client.schemas.issue, 'issues', cursor.issues, threadsPerPoll);
  // Comments wait for a catch-up of the threads, so that no follow-up comes before its request.
  const [written, comments] = issues.catchUp
    ? [[], cursor.comments]
    : await read(client.schemas.comment, 'issues/comments', cursor.comments, commentsPerPoll);
  return {
    positions: { issues, comments, pulls: cursor.pulls },
    changed: threads.map(({ number, pull_request, updated_at }) => {
      return { number, isPull: Boolean(pull_request), changedAt: updated_at, isRoutine: false };
    }),
    comments: written.flatMap((comment) => {
      const number = Number(/\/(\d+)#/.exec(comment.html_url)?.[1]);
      return number ? { number, comment } : [];
    }),
  };
}

/**
 * Gitea sorts these lists by creation, so all that changed since the position is listed each time. What slips
 * between two pages is still within the overlap at the next poll.
 */
function unseen<T extends Comment>(
  listed: readonly T[],
  from: Position,
  most: number,
  began: number,
): [T[], Position] {
  const versions = listed
    .map((item) => ({ item, print: fingerprint(item) }))
    .sort((a, b) => a.item.id - b.item.id);
  const news = versions.filter(({ print }) => !(print in from.seen));
  const isBehind = news.length > most;
  const waiting = new Set(news.slice(most));
  // A further change within the same second may leave an item as it is listed, so it is read once more.
  const done = versions.filter((version) => !waiting.has(version) && version.item.updated_at < began);
  const since = isBehind ? from.since : Math.max(from.since, began - overlap);
  const seen = done
    .filter(({ item }) => item.updated_at >= since)
    .map(({ item, print }) => [print, item.updated_at] as const);
  return [
    news.slice(0, most).map(({ item }) => item),
    { since, seen: Object.fromEntries(seen), ...(isBehind && { catchUp: { began, since, page: 1 } }) },
  ];
}
