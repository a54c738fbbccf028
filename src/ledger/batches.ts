import { type Selectable, sql } from 'kysely';
import { whyPaused } from '../domain/batch-words.ts';
import type { BatchPause, BatchState, RequestBatch } from '../domain/batch.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { among, type Db } from './database.ts';
import type { Problem } from './problems.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

const columns = ['body', 'opened_at', 'number as position'] as const;

export type BatchRow = Pick<Selectable<Schema['batches']>, 'body' | 'opened_at'> & { position: number };

/** The members wait in the order given. They begin as the transaction ends. */
export async function createBatch(
  tx: Tx,
  opening: Pick<RequestBatch, 'title' | 'pattern' | 'sender' | 'budget' | 'isBudgetWritten'>,
  { request, key, repositories }: { request: string; key?: string; repositories: readonly RepositoryKey[] },
): Promise<string> {
  const { db, now } = tx;
  const last = await db
    .selectFrom('batches')
    .select('number')
    .orderBy('number', 'desc')
    .limit(1)
    .executeTakeFirst();
  const number = (last?.number ?? 0) + 1;
  const id = `B-${number}`;
  const batch: RequestBatch = {
    ...{ id, ...opening, state: 'running', pause: null },
    ...{ trial: { passed: 0, failed: 0 }, failures: 0, retryNote: '' },
  };
  await db
    .insertInto('batches')
    .values({
      id,
      number,
      key,
      request,
      state: batch.state,
      is_open: 1,
      opened_at: now,
      body: JSON.stringify(batch),
    })
    .execute();
  await db
    .insertInto('batch_members')
    .values(
      repositories.map((repository, position) => ({ batch: id, position, repository, state: 'waiting' })),
    )
    .execute();
  tx.changedBatches.add(id);
  return id;
}

export function findBatch(db: Db, id: string): Promise<BatchRow | undefined> {
  return db.selectFrom('batches').select(columns).where('id', '=', id).executeTakeFirst();
}

export async function readBatch(db: Db, id: string): Promise<RequestBatch> {
  return (await db.selectFrom('batches').select('body').where('id', '=', id).executeTakeFirstOrThrow()).body;
}

export async function requestOfBatch(db: Db, id: string): Promise<string> {
  return (await db.selectFrom('batches').select('request').where('id', '=', id).executeTakeFirstOrThrow())
    .request;
}

export async function batchWithKey(db: Db, key: string): Promise<RequestBatch | undefined> {
  return (await db.selectFrom('batches').select('body').where('key', '=', key).executeTakeFirst())?.body;
}

/** What follows from the change is worked out as the transaction ends. */
export async function changeBatch(tx: Tx, batch: RequestBatch): Promise<void> {
  await tx.db
    .updateTable('batches')
    .set({ body: JSON.stringify(batch) })
    .where('id', '=', batch.id)
    .execute();
  tx.changedBatches.add(batch.id);
}

export async function pauseBatch(tx: Tx, id: string, pause: BatchPause): Promise<void> {
  await changeBatch(tx, { ...(await readBatch(tx.db, id)), pause });
}

/** It costs no write if all is as it was. */
export async function storeBatchState({ db }: Tx, batch: RequestBatch, isOpen: boolean): Promise<void> {
  const row = { body: JSON.stringify(batch), state: batch.state, is_open: isOpen ? 1 : 0 } as const;
  await db
    .updateTable('batches')
    .set(row)
    .where('id', '=', batch.id)
    .where(sql<boolean>`(body, state, is_open) != (${row.body}, ${row.state}, ${row.is_open})`)
    .execute();
}

/** Oldest first. */
export async function batchesIn(db: Db, ...states: BatchState[]): Promise<RequestBatch[]> {
  const rows = await db
    .selectFrom('batches')
    .select(['body', 'number'])
    .where('state', 'in', states)
    .execute();
  return rows.sort((a, b) => a.number - b.number).map(({ body }) => body);
}

export async function pausedBatchProblems(db: Db): Promise<Problem[]> {
  return (await batchesIn(db, 'paused')).map((batch) => ({
    kind: 'batchPaused',
    subject: `batch/${batch.id}/${batch.pause}`,
    message: whyPaused(batch) ?? '',
  }));
}

export interface BatchFilter {
  readonly isOpen?: boolean;
  /** It has a member in one of these. */
  readonly touching?: readonly RepositoryKey[] | undefined;
  /** It has none outside these. */
  readonly within?: readonly RepositoryKey[] | undefined;
}

/** A page, newest first. */
export function batchesBefore(
  db: Db,
  { isOpen, touching, within }: BatchFilter,
  before: number,
  limit: number,
): Promise<BatchRow[]> {
  const members = sql`select 1 from batch_members where batch = batches.id and repository`;
  let batches = db.selectFrom('batches').select(columns);
  if (isOpen) batches = batches.where('is_open', '=', 1);
  if (touching) batches = batches.where(sql<boolean>`exists (${members} in ${among(touching)})`);
  if (within) batches = batches.where(sql<boolean>`not exists (${members} not in ${among(within)})`);
  return batches.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute();
}
