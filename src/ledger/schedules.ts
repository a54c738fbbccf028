import { type Selectable, sql } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Firing, FiringRecord, FiringResult, Schedule } from '../domain/schedule.ts';
import type { Thread } from '../domain/thread.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export type ScheduleRow = Selectable<Schema['schedules']>;
export type FiringRow = Selectable<Schema['firings']>;

/** For each schedule. The ticket and the trigger of an older run stay. */
export const firingsKept = 50;

export function allSchedules(db: Db): Promise<ScheduleRow[]> {
  return db.selectFrom('schedules').selectAll().orderBy('id').execute();
}

export function findSchedule(db: Db, id: string): Promise<ScheduleRow | undefined> {
  return db.selectFrom('schedules').selectAll().where('id', '=', id).executeTakeFirst();
}

export function schedulesDueBy(db: Db, time: number): Promise<ScheduleRow[]> {
  return db.selectFrom('schedules').selectAll().where('due_at', '<=', time).orderBy('due_at').execute();
}

export async function storeSchedule({ db }: Tx, schedule: Schedule, dueAt: number): Promise<void> {
  const row = { id: schedule.id, body: JSON.stringify(schedule), due_at: dueAt };
  await db.replaceInto('schedules').values(row).execute();
}

/** Their runs stay, so that a schedule which comes back finds its open pull request. */
export async function removeSchedules({ db }: Tx, ids: readonly string[]): Promise<void> {
  await db.deleteFrom('schedules').where('id', 'in', among(ids)).execute();
}

/** Newest first. */
export function readFirings(db: Db, schedule: string, limit: number): Promise<FiringRow[]> {
  const own = db.selectFrom('firings').selectAll().where('schedule', '=', schedule);
  return own.orderBy('seq', 'desc').limit(limit).execute();
}

export function findFiring(db: Db, { schedule, time }: Firing): Promise<FiringRow | undefined> {
  const own = db.selectFrom('firings').selectAll().where('schedule', '=', schedule);
  return own.where('time', '=', time).executeTakeFirst();
}

/** The newest run that became a trigger. */
export function lastStarted(db: Db, schedule: string): Promise<FiringRow | undefined> {
  const own = db.selectFrom('firings').selectAll().where('schedule', '=', schedule);
  return own.where('trigger', 'is not', null).orderBy('seq', 'desc').limit(1).executeTakeFirst();
}

export async function addFiring(
  { db, now }: Tx,
  row: Firing & Pick<FiringRow, 'repository' | 'trigger'>,
  record: FiringRecord,
): Promise<FiringRow> {
  const added = await db
    .insertInto('firings')
    .values({ ...row, body: JSON.stringify(record), at: now })
    .returningAll()
    .executeTakeFirstOrThrow();
  const own = db.selectFrom('firings').select('seq').where('schedule', '=', row.schedule);
  await db
    .deleteFrom('firings')
    .where('schedule', '=', row.schedule)
    .where('seq', 'not in', own.orderBy('seq', 'desc').limit(firingsKept))
    .where('seq', '!=', (await lastStarted(db, row.schedule))?.seq ?? 0)
    .execute();
  return added;
}

export async function keepResult({ db }: Tx, { seq, body }: FiringRow, result: FiringResult): Promise<void> {
  const kept = JSON.stringify({ ...body, result });
  await db.updateTable('firings').set({ body: kept }).where('seq', '=', seq).execute();
}

/** Steward's pull requests that a restored ledger has forgotten, and that are open or were found since. Newest first. */
export async function unfollowedPulls(db: Db, repository: RepositoryKey, since: number): Promise<Thread[]> {
  const rows = await db
    .selectFrom('unrecorded_posts')
    .innerJoin('threads', 'threads.id', 'unrecorded_posts.thread')
    .select('threads.body')
    .where('kind', '=', 'pull')
    .where('repository', '=', repository)
    .where((eb) => eb.or([eb('seen_at', '>=', since), eb(sql`threads.body ->> '$.pull.state'`, '=', 'open')]))
    .where((eb) =>
      eb.not(
        eb.exists(
          eb.selectFrom('tickets').select('id').whereRef('tickets.id', '=', 'unrecorded_posts.ticket'),
        ),
      ),
    )
    .orderBy(sql`threads.body ->> '$.pull.number'`, 'desc')
    .execute();
  return rows.map(({ body }) => body);
}
