// What the API's event stream tells, in one order. SQLite's triggers write it, in the transaction of each change.
// Its positions have no gaps, so a reader can tell that some were removed.
import { setImmediate } from 'node:timers/promises';
import type { Selectable } from 'kysely';
import type { TicketEvent } from '../domain/events.ts';
import type { ForgeName } from '../domain/repository.ts';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';

export const feedKeptFor = 7 * 24 * 3_600_000;

export type FeedRow = Selectable<Schema['feed']> & {
  readonly name: string | null;
  readonly forge: ForgeName | null;
  readonly title: string | null;
  /** Of a `timeline` row. */
  readonly body: TicketEvent | null;
  /** Of a `decision` row: its thread, and the ticket that it opened or extended. */
  readonly thread: string | null;
  readonly granted: string | null;
};

/** Oldest first. */
export function feedAfter(db: Db, after: number, limit: number): Promise<FeedRow[]> {
  return db
    .selectFrom('feed')
    .leftJoin('repositories', 'repositories.key', 'feed.repository')
    .leftJoin('tickets', 'tickets.id', 'feed.ticket')
    .leftJoin('events', 'events.seq', 'feed.event')
    .leftJoin('triggers', 'triggers.id', 'feed.trigger')
    .leftJoin('mandates', 'mandates.trigger', 'feed.trigger')
    .selectAll('feed')
    .select(['repositories.name', 'repositories.forge', 'tickets.title', 'events.body'])
    .select(['triggers.thread', 'mandates.ticket as granted'])
    .where('feed.seq', '>', after)
    .orderBy('feed.seq')
    .limit(limit)
    .execute();
}

export async function feedEnd(db: Db): Promise<number> {
  return (
    (await db.selectFrom('feed').select('seq').orderBy('seq', 'desc').limit(1).executeTakeFirst())?.seq ?? 0
  );
}

/** The newest row stays, so that no position is given out twice. */
export async function expireFeed(db: Db, before: number): Promise<void> {
  const [batchSize, end] = [500, await feedEnd(db)];
  for (let expired = batchSize; expired === batchSize; await setImmediate()) {
    const oldest = await db
      .selectFrom('feed')
      .select(['seq', 'at'])
      .orderBy('seq')
      .limit(batchSize)
      .execute();
    const kept = oldest.findIndex(({ seq, at }) => at >= before || seq >= end);
    expired = kept < 0 ? oldest.length : kept;
    const last = oldest[expired - 1];
    if (last) await db.deleteFrom('feed').where('seq', '<=', last.seq).execute();
  }
}
