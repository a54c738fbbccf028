// Each repository's part of a batch. A member follows its ticket, so that no list of batches has to read tickets.
import { type Selectable, sql, type Updateable } from 'kysely';
import {
  afterVerdict,
  type MemberCounts,
  type MemberProgress,
  type MemberState,
  memberProgress,
  memberVerdict,
} from '../domain/batch.ts';
import { oneLine } from '../domain/markdown.ts';
import { openPull } from '../domain/pulls.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Ticket } from '../domain/ticket.ts';
import { changeBatch, readBatch } from './batches.ts';
import type { BatchWork } from './caps.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export type MemberRow = Selectable<Schema['batch_members']>;

/** In their order. Of one state, or else all. */
export function readMembers(db: Db, batch: string, state?: MemberState): Promise<MemberRow[]> {
  const all = db.selectFrom('batch_members').selectAll().where('batch', '=', batch).orderBy('position');
  return (state ? all.where('state', '=', state) : all).execute();
}

/** The first after a position. It passes over those whose repository cannot be read at the moment. */
export function nextWaitingMember(db: Db, batch: string, after = -1): Promise<MemberRow | undefined> {
  return db
    .selectFrom('batch_members')
    .innerJoin('repositories', 'key', 'repository')
    .selectAll('batch_members')
    .where('batch', '=', batch)
    .where('batch_members.state', '=', 'waiting')
    .where('position', '>', after)
    .where('repositories.state', '!=', 'unread')
    .orderBy('position')
    .limit(1)
    .executeTakeFirst();
}

/** Of all batches. */
export function membersBeingJudged(db: Db): Promise<MemberRow[]> {
  // A literal, or SQLite could not use the partial index.
  return db.selectFrom('batch_members').selectAll().where('state', '=', sql.lit('judging')).execute();
}

/**
 * The batches, oldest first, that failed in a repository before it had a ticket, with how often. No ticket and no
 * problem tells of those. A paused batch is a problem, and so is left out.
 */
export function batchesFailedWithoutTicket(
  db: Db,
  repositories?: readonly RepositoryKey[],
): Promise<{ id: string; count: number }[]> {
  const failed = db
    .selectFrom('batches')
    .innerJoin('batch_members', 'batch', 'batches.id')
    .select((eb) => ['batches.id', eb.fn.countAll<number>().as('count')])
    .where('is_open', '=', 1)
    .where('batches.state', '!=', 'paused')
    .where('batch_members.state', '=', 'failed')
    // The plus keeps SQLite from going through every batch's members that have no ticket.
    .where(sql<boolean>`+ticket is null`)
    .groupBy('number')
    .orderBy('number');
  return (repositories ? failed.where('repository', 'in', among(repositories)) : failed).execute();
}

export function memberWith(db: Db, column: 'trigger' | 'ticket', id: string): Promise<MemberRow | undefined> {
  return db.selectFrom('batch_members').selectAll().where(column, '=', id).executeTakeFirst();
}

/** Nothing for a ticket of no batch. */
export async function findBatchWork(db: Db, ticket: string): Promise<BatchWork | undefined> {
  const tickets = db.selectFrom('tickets').select(['batch', 'repository', 'by_person']);
  const row = await tickets.where('id', '=', ticket).executeTakeFirst();
  return row?.batch
    ? { batch: row.batch, repository: row.repository, byPerson: row.by_person === 1 }
    : undefined;
}

/** Reads these batches at once, and gives the look-up. */
export async function countMembers(
  db: Db,
  batches: readonly string[],
): Promise<(batch: string) => MemberCounts> {
  const rows = await db
    .selectFrom('batch_members')
    .select((eb) => ['batch', 'state', eb.fn.countAll<number>().as('count')])
    .where('batch', 'in', among(batches))
    .groupBy(['batch', 'state'])
    .execute();
  const counts = new Map<string, MemberCounts>();
  for (const { batch, state, count } of rows) counts.set(batch, { ...counts.get(batch), [state]: count });
  return (batch) => counts.get(batch) ?? {};
}

export async function moveMember(
  tx: Tx,
  member: MemberRow,
  { state, detail }: MemberProgress,
  links: Pick<Updateable<Schema['batch_members']>, 'trigger' | 'ticket' | 'pull'> = {},
): Promise<void> {
  const verdict = member.has_verdict ? undefined : memberVerdict(state);
  await tx.db
    .updateTable('batch_members')
    .set({ ...links, state, detail: detail && oneLine(detail, 300), has_verdict: verdict ? 1 : undefined })
    .where('batch', '=', member.batch)
    .where('position', '=', member.position)
    .execute();
  if (verdict) await changeBatch(tx, afterVerdict(await readBatch(tx.db, member.batch), verdict));
  if (state !== member.state) tx.changedBatches.add(member.batch);
}

/** For a batch's ticket that has changed. */
export async function followTicket(tx: Tx, ticket: Ticket): Promise<void> {
  const member = await memberWith(tx.db, 'ticket', ticket.id);
  const progress = memberProgress(ticket);
  // It has been retried with its batch, and waits for its turn.
  if (!member || (member.state === 'waiting' && progress.state === 'failed')) return;
  await moveMember(tx, member, progress, { pull: (openPull(ticket) ?? ticket.pulls.at(-1))?.url });
}
