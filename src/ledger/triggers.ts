import type { Selectable } from 'kysely';
import type { Standing } from '../domain/person.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Thread, ThreadId } from '../domain/thread.ts';
import type { Message, Trigger } from '../domain/trigger.ts';
import type { Batch } from '../platforms/source.ts';
import { among, type Db } from './database.ts';
import type { Disposition, Schema } from './schema.ts';
import { threadRepository } from './thread-repositories.ts';
import { type Tx, wakeWorkflow } from './transaction.ts';

export type TriggerRow = Selectable<Schema['triggers']>;

export function readPosition(db: Db, source: string): Promise<Schema['sources'] | undefined> {
  return db.selectFrom('sources').selectAll().where('name', '=', source).executeTakeFirst();
}

/** Triggers and the read position are stored together, so nothing is read past without being kept. */
export async function storeBatch(tx: Tx, source: string, poll: string, batch: Batch): Promise<void> {
  const { db, now } = tx;
  for (const thread of batch.threads) await storeThread(tx, thread);
  for (const trigger of batch.triggers) {
    const { id, thread, url } = trigger;
    const fresh = {
      state: 'new',
      due_at: now,
      at: now,
      pull_head: await findTriggerHead(db, trigger),
    } as const;
    const repository = await threadRepository(db, thread);
    const stored = await db
      .insertInto('triggers')
      .values({ id, thread, url, repository, body: JSON.stringify(trigger), ...fresh })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    if (stored.numInsertedOrUpdatedRows) wakeWorkflow(tx, 'thread', thread);
  }
  for (const { id, thread, reason } of batch.skipped) {
    await db
      .insertInto('skipped')
      .values({ id, thread, reason, at: now })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  await db
    .replaceInto('sources')
    .values({ name: source, cursor: batch.cursor, poll, read_at: now })
    .execute();
}

async function findTriggerHead(db: Db, { kind, thread }: Trigger): Promise<string | undefined> {
  return kind === 'message' ? (await findThread(db, thread))?.pull?.head : undefined;
}

/** A source that is alive is not always reading. Past this time without a stored batch it is a problem. */
export async function expectReadBy(db: Db, source: string, time: number | null): Promise<void> {
  await db.updateTable('sources').set({ stale_at: time }).where('name', '=', source).execute();
}

export async function storeThread({ db }: Tx, thread: Thread): Promise<void> {
  await db
    .replaceInto('threads')
    .values({ id: thread.id, url: thread.url, body: JSON.stringify(thread) })
    .execute();
}

export async function findThread(db: Db, id: ThreadId): Promise<Thread | undefined> {
  return (await db.selectFrom('threads').select('body').where('id', '=', id).executeTakeFirst())?.body;
}

export function findTrigger(db: Db, id: string): Promise<TriggerRow | undefined> {
  return db.selectFrom('triggers').selectAll().where('id', '=', id).executeTakeFirst();
}

export function readTrigger(db: Db, id: string): Promise<TriggerRow> {
  return db.selectFrom('triggers').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function untreatedTriggers(
  db: Db,
  thread: ThreadId,
  dueBy: number,
  limit: number,
): Promise<TriggerRow[]> {
  return db
    .selectFrom('triggers')
    .selectAll()
    .where('thread', '=', thread)
    .where('due_at', 'is not', null)
    .where('due_at', '<=', dueBy)
    .orderBy('seq')
    .limit(limit)
    .execute();
}

export async function nextTriggerDue(db: Db, thread: ThreadId): Promise<number | null> {
  const row = await db
    .selectFrom('triggers')
    .select((eb) => eb.fn.min<number | null>('due_at').as('due'))
    .where('thread', '=', thread)
    .where('due_at', 'is not', null)
    .executeTakeFirstOrThrow();
  return row.due;
}

export function treatedSince(db: Db, thread: ThreadId, seq: number): Promise<TriggerRow[]> {
  const later = db.selectFrom('triggers').selectAll().where('thread', '=', thread).where('seq', '>', seq);
  return later.where('state', '=', 'treated').orderBy('seq').execute();
}

export interface Treatment {
  readonly disposition: Disposition;
  readonly reason: string;
  readonly standing?: Standing;
  readonly policyVersion?: string;
}

export function treatTrigger(tx: Tx, id: string, treatment: Treatment): Promise<void> {
  return treatTriggers(tx, [id], treatment);
}

export async function treatTriggers({ db }: Tx, ids: readonly string[], treatment: Treatment): Promise<void> {
  const { disposition, reason, standing, policyVersion } = treatment;
  await db
    .updateTable('triggers')
    .set({ state: 'treated', due_at: null, disposition, reason, standing, policy_version: policyVersion })
    .where('id', 'in', among(ids))
    .execute();
}

export async function deferTrigger({ db }: Tx, id: string, until: number, reason: string): Promise<void> {
  await db.updateTable('triggers').set({ due_at: until, reason }).where('id', '=', id).execute();
}

/** A page, newest first. */
export function triggersBefore(
  db: Db,
  before: number,
  limit: number,
  repositories?: readonly RepositoryKey[],
): Promise<(TriggerRow & { position: number })[]> {
  const all = db.selectFrom('triggers').selectAll().select('seq as position');
  const triggers = repositories ? all.where('repository', 'in', among(repositories)) : all;
  return triggers.where('seq', '<', before).orderBy('seq', 'desc').limit(limit).execute();
}

export function skippedOn(
  db: Db,
  threads: readonly ThreadId[],
): Promise<{ id: string; thread: ThreadId | null; reason: string }[]> {
  return db.selectFrom('skipped').select(['id', 'thread', 'reason']).where('thread', 'in', threads).execute();
}

/** Oldest first. */
export function triggersWith(db: Db, column: 'thread' | 'url', value: string): Promise<TriggerRow[]> {
  return db.selectFrom('triggers').selectAll().where(column, '=', value).orderBy('seq').execute();
}

export async function threadWithUrl(db: Db, url: string): Promise<ThreadId | undefined> {
  return (await db.selectFrom('threads').select('id').where('url', '=', url).executeTakeFirst())?.id;
}

/** A message of the operator's, which no poll brings. `recipient` is the ended ticket that it is for. */
export async function storeMessage(
  { db, now }: Tx,
  message: Message,
  recipient: string | null,
): Promise<void> {
  const { id, thread, url } = message;
  const repository = await threadRepository(db, thread);
  await db
    .insertInto('triggers')
    .values({
      id,
      thread,
      url,
      repository,
      recipient,
      body: JSON.stringify(message),
      state: 'new',
      due_at: now,
      at: now,
    })
    .execute();
}

/** Has a treated trigger treated again. */
export async function reopenTrigger(
  tx: Tx,
  { id, thread }: TriggerRow,
  change: Pick<TriggerRow, 'state' | 'standing'>,
): Promise<void> {
  const untreated = { ...change, due_at: tx.now, disposition: null, reason: null };
  await tx.db.updateTable('triggers').set(untreated).where('id', '=', id).execute();
  wakeWorkflow(tx, 'thread', thread);
}

/** Oldest first. */
export function triggersAmong(db: Db, ids: readonly string[]): Promise<TriggerRow[]> {
  return db.selectFrom('triggers').selectAll().where('id', 'in', among(ids)).orderBy('seq').execute();
}
