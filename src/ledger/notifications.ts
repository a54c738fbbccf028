// What each receiver of notifications has been told, and what is still to be sent to it.
import { randomUUID } from 'node:crypto';
import { type Selectable, sql, type Updateable } from 'kysely';
import type { NotificationContent, ReceiverState } from '../domain/notification.ts';
import type { FollowedConcern } from '../domain/rules/notifying.ts';
import type { Ticket } from '../domain/ticket.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export type NotificationRow = Selectable<Schema['notifications']>;

export async function findReceiver(db: Db, id: string): Promise<ReceiverState | undefined> {
  return (await db.selectFrom('receivers').select('body').where('id', '=', id).executeTakeFirst())?.body;
}

export async function storeReceiver({ db }: Tx, id: string, state: ReceiverState): Promise<void> {
  const body = JSON.stringify(state);
  await db
    .insertInto('receivers')
    .values({ id, body })
    .onConflict((conflict) => conflict.doUpdateSet({ body }))
    .execute();
}

/** Their concerns and unsent notifications go with them. */
export async function removeReceiversBut(db: Db, kept: readonly string[]): Promise<void> {
  await db.deleteFrom('receivers').where('id', 'not in', among(kept)).execute();
}

export async function followedBy(db: Db, receiver: string): Promise<Map<string, FollowedConcern>> {
  const rows = await db
    .selectFrom('concerns')
    .select(['key', 'body'])
    .where('receiver', '=', receiver)
    .execute();
  return new Map(rows.map(({ key, body }) => [key, body]));
}

/** Writes only those that are not the objects that were read. */
export async function storeFollowed(
  { db }: Tx,
  receiver: string,
  before: ReadonlyMap<string, FollowedConcern>,
  after: ReadonlyMap<string, FollowedConcern>,
): Promise<void> {
  const ended = [...before.keys()].filter((key) => !after.has(key));
  await db.deleteFrom('concerns').where('receiver', '=', receiver).where('key', 'in', among(ended)).execute();
  for (const [key, followed] of after) {
    if (followed !== before.get(key))
      await db
        .replaceInto('concerns')
        .values({ receiver, key, body: JSON.stringify(followed) })
        .execute();
  }
}

export async function addNotification(
  { db, now }: Tx,
  receiver: string,
  content: NotificationContent,
): Promise<void> {
  const id = randomUUID().replaceAll('-', '');
  await db
    .insertInto('notifications')
    .values({ id, receiver, body: JSON.stringify(content), at: now, due_at: now })
    .execute();
}

export async function notifyAllReceivers(tx: Tx, content: NotificationContent): Promise<void> {
  for (const { id } of await tx.db.selectFrom('receivers').select('id').execute())
    await addNotification(tx, id, content);
}

/** The oldest, since a receiver gets them in order. */
export function nextNotification(db: Db, receiver: string): Promise<NotificationRow | undefined> {
  const own = db.selectFrom('notifications').selectAll().where('receiver', '=', receiver);
  return own.orderBy('seq').limit(1).executeTakeFirst();
}

export async function updateNotification(
  db: Db,
  id: string,
  change: Updateable<Schema['notifications']>,
): Promise<void> {
  await db.updateTable('notifications').set(change).where('id', '=', id).execute();
}

export async function removeNotification(db: Db, id: string): Promise<void> {
  await db.deleteFrom('notifications').where('id', '=', id).execute();
}

/** Those from before a restore may have been sent since the backup, so they are looked for first. */
export async function doubtNotificationsBefore(db: Db, time: number): Promise<void> {
  await db
    .updateTable('notifications')
    .set({ misses: 0 })
    .where('at', '<', time)
    .where('misses', 'is', null)
    .execute();
}

export interface RequestedTicket {
  readonly ticket: Ticket;
  /** Of the message that asked for it. */
  readonly url: string;
  readonly scope: string | null;
}

/** Those with an event after this position or, given none, the open ones. Also gives the position to go on from. */
export async function ticketsChangedAfter(
  db: Db,
  after: number | undefined,
): Promise<{ position: number; changed: RequestedTicket[] }> {
  const newest = await db
    .selectFrom('events')
    .select('seq')
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
  const position = newest?.seq ?? 0;
  if (position === after) return { position, changed: [] };
  const all = db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select([
      'tickets.body',
      'number',
      'triggers.url',
      sql<string | null>`triggers.body ->> '$.scope'`.as('scope'),
    ]);
  const rows = await (
    after === undefined
      ? all.where('outcome', 'is', null)
      : all.where('tickets.id', 'in', db.selectFrom('events').select('ticket').where('seq', '>', after))
  ).execute();
  // Sorting here lets SQLite use the index of outcomes.
  rows.sort((a, b) => a.number - b.number);
  return { position, changed: rows.map(({ body, url, scope }) => ({ ticket: body, url, scope })) };
}
