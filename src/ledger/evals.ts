import { type Selectable, sql, type Updateable } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Trigger } from '../domain/trigger.ts';
import { among, type Db } from './database.ts';
import { clearProblems } from './problems.ts';
import type { Schema } from './schema.ts';
import { threadRepository } from './thread-repositories.ts';
import { type Tx, wakeWorkflow } from './transaction.ts';
import { treatTriggers } from './triggers.ts';

export type EvalRow = Selectable<Schema['evals']>;

/** The problem of a pending Eval that cannot begin. It ends with the Eval. */
export const problemKey = (trigger: string): string => `eval/${trigger}`;

/** A trigger has one pending Eval at most: a newer one voids the older. */
export async function queueEval(
  tx: Tx,
  request: Pick<EvalRow, 'trigger' | 'thread' | 'purpose' | 'strength' | 'policy_version'>,
): Promise<void> {
  await voidEvals(tx, [request.trigger], 'A newer Eval replaced it.');
  await tx.db
    .insertInto('evals')
    .values({
      ...request,
      repository: await threadRepository(tx.db, request.thread),
      state: 'pending',
      at: tx.now,
    })
    .execute();
  wakeWorkflow(tx, 'thread', request.thread);
}

/** Pending Evals are void, and run again in order under the new version. So does one that only awaits its issue. */
export async function requeueEvals(tx: Tx, version: string): Promise<void> {
  const pending = tx.db.selectFrom('evals').selectAll().where('state', '=', 'pending');
  const undecided = await pending.orderBy('id').execute();
  const triggers = undecided.map(({ trigger }) => trigger);
  await voidEvals(tx, triggers, `The policy changed to ${version}.`);
  for (const { trigger, thread, purpose, strength } of undecided) {
    await queueEval(tx, { trigger, thread, purpose, strength, policy_version: version });
  }
}

export async function voidEvals({ db }: Tx, triggers: readonly string[], reason: string): Promise<void> {
  await clearProblems(db, triggers.map(problemKey));
  await db
    .updateTable('evals')
    .set({ state: 'void', reason, body: null })
    .where('trigger', 'in', among(triggers))
    .where('state', 'in', ['pending', 'unavailable'])
    .execute();
}

/** Voids what was asked on a thread up to a trigger and is not decided yet. Gives those triggers. */
export async function voidUndecided(
  tx: Tx,
  thread: ThreadId,
  upTo: number,
  reason: string,
): Promise<string[]> {
  const undecided = await tx.db
    .selectFrom('triggers')
    .select('id')
    .where('thread', '=', thread)
    .where('seq', '<=', upTo)
    .where((eb) =>
      eb.or([
        eb('disposition', '=', 'judging'),
        eb('state', '=', 'released'),
        // Still waiting for its sender to be looked up.
        eb.and([
          eb('state', '=', 'new'),
          eb('seq', '<', upTo),
          eb(sql`body ->> 'addressee'`, '=', 'steward'),
        ]),
      ]),
    )
    .execute();
  const ids = undecided.map(({ id }) => id);
  await voidEvals(tx, ids, reason);
  await treatTriggers(tx, ids, { disposition: 'filtered', reason });
  return ids;
}

export async function undecidedTriggers(db: Db): Promise<Trigger[]> {
  const rows = await db
    .selectFrom('evals')
    .innerJoin('triggers', 'triggers.id', 'evals.trigger')
    .select('triggers.body')
    .where('evals.state', 'in', ['pending', 'unavailable'])
    .where('purpose', '!=', 'held')
    .execute();
  return rows.map(({ body }) => body);
}

/** Those that ended by asking for their message's repository, and that no other has followed. Oldest first. */
export async function evalsAwaitingAnswer(db: Db, thread: ThreadId): Promise<EvalRow[]> {
  const undecided = await db
    .selectFrom('triggers')
    .innerJoin('evals', 'evals.trigger', 'triggers.id')
    .selectAll('evals')
    .where('triggers.thread', '=', thread)
    .where('disposition', '=', 'judging')
    .orderBy('triggers.seq')
    .orderBy('evals.id')
    .execute();
  const latest = new Map(undecided.map((row) => [row.trigger, row]));
  return [...latest.values()].filter(({ state }) => state === 'decided');
}

export function readEval(db: Db, id: number): Promise<EvalRow> {
  return db.selectFrom('evals').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** A thread's Evals run in order, so one that waits holds up the rest. */
export async function nextEval(db: Db, thread: ThreadId): Promise<EvalRow | undefined> {
  const first = await firstPending(db, thread);
  return first?.waits_for ? undefined : first;
}

/** What holds up the thread's Evals, if anything does. */
export async function threadWaitsFor(db: Db, thread: ThreadId): Promise<EvalRow['waits_for']> {
  return (await firstPending(db, thread))?.waits_for ?? null;
}

function firstPending(db: Db, thread: ThreadId): Promise<EvalRow | undefined> {
  const pending = db.selectFrom('evals').selectAll().where('state', '=', 'pending');
  return pending.where('thread', '=', thread).orderBy('id').limit(1).executeTakeFirst();
}

/** Oldest first. */
export function waitingEvals(db: Db, cause: NonNullable<EvalRow['waits_for']>): Promise<EvalRow[]> {
  const pending = db.selectFrom('evals').selectAll().where('state', '=', sql.lit('pending'));
  return pending.where('waits_for', '=', cause).orderBy('id').execute();
}

export async function wakeEval(tx: Tx, { id, thread }: EvalRow): Promise<void> {
  await updateEval(tx, id, { waits_for: null, reason: null });
  wakeWorkflow(tx, 'thread', thread);
}

/** Oldest first. */
export function readEvals(db: Db, trigger: string): Promise<EvalRow[]> {
  return db.selectFrom('evals').selectAll().where('trigger', '=', trigger).orderBy('id').execute();
}

export async function updateEval({ db }: Tx, id: number, change: Updateable<Schema['evals']>): Promise<void> {
  await db.updateTable('evals').set(change).where('id', '=', id).execute();
}

/** A page of those that were decided or became unavailable, newest first. */
export function endedEvalsBefore(
  db: Db,
  { wouldAccept, repositories }: { wouldAccept?: boolean; repositories?: readonly RepositoryKey[] },
  before: number,
  limit: number,
): Promise<EvalRow[]> {
  const all = db.selectFrom('evals').selectAll().where('state', 'not in', ['pending', 'void']);
  const ended = repositories ? all.where('repository', 'in', among(repositories)) : all;
  // A literal, or SQLite could not use a partial index.
  const wanted = wouldAccept ? ended.where('would_accept', '=', sql.lit(1)) : ended;
  return wanted.where('id', '<', before).orderBy('id', 'desc').limit(limit).execute();
}
