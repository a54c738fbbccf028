import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { Problem } from '../../ledger/problems.ts';
import { allProblems, type Places } from './problems.ts';
import { openTickets, type TicketSummary } from './tickets.ts';

export interface Status {
  readonly paused: boolean;
  readonly problems: Problem[];
  /** A wake by a person may hold one more than `max`, which is null while the settings cannot be read. */
  readonly slots: { readonly held: number; readonly wanted: number; readonly max: number | null };
  readonly tickets: TicketSummary[];
}

/** Its cost depends on the open tickets alone. */
export async function statusOf(db: Db, settings: Places & { readonly maxWorkers?: number }): Promise<Status> {
  return {
    paused: await isPaused(db),
    problems: await allProblems(db, settings),
    slots: { ...(await slotsOf(db)), max: settings.maxWorkers ?? null },
    tickets: await openTickets(db),
  };
}

/** A stopped ticket keeps its slot until its processes are dead, so the open ones do not tell. */
export async function slotsOf(db: Db): Promise<{ held: number; wanted: number }> {
  const count = async (slot: 'held' | 'wanted'): Promise<number> => {
    const tickets = db.selectFrom('tickets').where('slot', '=', slot);
    return (await tickets.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
  };
  return { held: await count('held'), wanted: await count('wanted') };
}
