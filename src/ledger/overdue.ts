import type { Db } from './database.ts';
import type { Tx } from './transaction.ts';

/** Work that a workflow owes, and since when. */
export interface Owed {
  readonly id: string;
  readonly due: number;
}

/** Stops and slot holders first. */
export async function overdueTickets(db: Db, dueBy: number): Promise<Owed[]> {
  const rows = await db
    .selectFrom('tickets')
    .select(['id', 'due_at', 'active'])
    .where('due_at', 'is not', null)
    .where('due_at', '<=', dueBy)
    .execute();
  return rows.sort((a, b) => b.active - a.active).map(({ id, due_at }) => ({ id, due: due_at ?? dueBy }));
}

export async function activeTickets(db: Db): Promise<string[]> {
  return (await db.selectFrom('tickets').select('id').where('active', '=', 1).execute()).map((row) => row.id);
}

/** Threads with untreated triggers, or with pending receipts. */
export function overdueThreads(db: Db, table: 'triggers' | 'receipts', dueBy: number): Promise<Owed[]> {
  return db
    .selectFrom(table)
    .select((eb) => ['thread as id', eb.fn.max<number>('due_at').as('due')])
    .where('due_at', 'is not', null)
    .where('due_at', '<=', dueBy)
    .groupBy('thread')
    .execute();
}

/** A thread with an Eval that waits for the model or the daily cap owes nothing. */
export function overdueEvals(db: Db, dueBy: number): Promise<Owed[]> {
  return db
    .selectFrom('evals')
    .select((eb) => ['thread as id', eb.fn.max<number>('at').as('due')])
    .where('state', '=', 'pending')
    .where('at', '<=', dueBy)
    .groupBy('thread')
    .having((eb) => eb.fn.count('waits_for'), '=', 0)
    .execute();
}

/** The tickets and threads that may have had a workflow running when the service last ran. */
export async function lastBusy(db: Db): Promise<{ tickets: string[]; threads: string[] }> {
  const newest = 100;
  const ids = db.selectFrom('tickets').select('id');
  const threadsOf = (table: 'triggers' | 'receipts'): Promise<{ thread: string }[]> =>
    db.selectFrom(table).select('thread').orderBy('seq', 'desc').limit(newest).execute();
  const tickets = await ids.orderBy('changed_at', 'desc').limit(newest).execute();
  const threads = [...(await threadsOf('triggers')), ...(await threadsOf('receipts'))];
  return { tickets: tickets.map(({ id }) => id), threads: threads.map(({ thread }) => thread) };
}

/** Has every open ticket signalled, which gives it a workflow. */
export async function markOpenTicketsDue({ db, now }: Tx): Promise<void> {
  await db.updateTable('tickets').set({ due_at: now }).where('outcome', 'is', null).execute();
}
