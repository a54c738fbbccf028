// What the ledger knows of an earlier time, for replaying an Eval.
import { sql } from 'kysely';
import type { Mandate } from '../domain/mandate.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Trigger } from '../domain/trigger.ts';
import { among, type Db } from './database.ts';
import type { EvalRow } from './evals.ts';
import type { EventRow } from './events.ts';
import type { FilePolicyVersion } from './policies.ts';

/** The newest that a router decided, in these repositories. It had no choice for a batch or a schedule, so those are left out. */
export function routedEvals(
  db: Db,
  repositories: readonly RepositoryKey[],
  limit: number,
): Promise<EvalRow[]> {
  return (
    db
      .selectFrom('evals')
      .selectAll()
      // The pluses keep SQLite from other indexes, with which it would have to sort every row.
      .where(sql`+state`, '=', 'decided')
      .where(sql`+repository`, 'in', among(repositories))
      .where('prompt_revision', 'is not', null)
      .where(sql<boolean>`not exists (select 1 from batch_members where trigger = evals.trigger)`)
      .where(sql<boolean>`(select body ->> 'firing' from triggers where id = evals.trigger) is null`)
      .orderBy('id', 'desc')
      .limit(limit)
      .execute()
  );
}

export async function policyOfVersion(db: Db, version: string): Promise<FilePolicyVersion> {
  const policies = db.selectFrom('policies').select(['body', 'at']).where('version', '=', version);
  const { body: policy, at } = await policies.executeTakeFirstOrThrow();
  return { version, policy, at };
}

/** Its openings, closings and merges, oldest first, with when each was read. */
export function readStateChanges(db: Db, thread: ThreadId): Promise<{ body: Trigger; at: number }[]> {
  const triggers = db.selectFrom('triggers').select(['body', 'at']).where('thread', '=', thread);
  return triggers
    .where(sql`body ->> 'kind'`, 'in', ['pull', 'thread'])
    .orderBy('seq')
    .execute();
}

/** The newest that were opened by then, and are still open or have changed since. */
export async function ticketsPerhapsOpenAt(
  db: Db,
  repository: RepositoryKey,
  time: number,
  limit: number,
): Promise<string[]> {
  const rows = await db
    .selectFrom('tickets')
    .select('id')
    .where('repository', '=', repository)
    .where('opened_at', '<=', time)
    .where((eb) => eb.or([eb('outcome', 'is', null), eb('changed_at', '>=', time)]))
    .orderBy('number', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}

/** Oldest first. `eval` is the last that judged its trigger, and null where none did. */
export function mandateHistory(
  db: Db,
  ticket: string,
): Promise<{ body: Mandate; at: number; thread: ThreadId; eval: number | null }[]> {
  return db
    .selectFrom('mandates')
    .innerJoin('triggers', 'triggers.id', 'mandates.trigger')
    .select(['mandates.body', 'mandates.at', 'thread'])
    .select(sql<number | null>`(select max(id) from evals where trigger = triggers.id)`.as('eval'))
    .where('ticket', '=', ticket)
    .orderBy('mandates.seq')
    .execute();
}

/** Oldest first. */
export function eventsUntil(db: Db, ticket: string, time: number): Promise<EventRow[]> {
  const events = db.selectFrom('events').selectAll().where('ticket', '=', ticket);
  return events.where('at', '<=', time).orderBy('seq').execute();
}
