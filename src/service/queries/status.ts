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
  // A stopped ticket keeps its slot until its processes are dead, so the open ones do not tell.
  const slots = await db
    .selectFrom('tickets')
    .select('slot')
    .where('slot', 'in', ['held', 'wanted'])
    .execute();
  const held = slots.filter(({ slot }) => slot === 'held').length;
  return {
    paused: await isPaused(db),
    problems: await allProblems(db, settings),
    slots: { held, wanted: slots.length - held, max: settings.maxWorkers ?? null },
    tickets: await openTickets(db),
  };
}
