import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { Problem } from '../../ledger/problems.ts';
import { allProblems, type Places } from './problems.ts';
import { type SlotUse, slotUseOf } from './slots.ts';
import { openTickets, type TicketSummary } from './tickets.ts';

export interface Status extends SlotUse {
  readonly paused: boolean;
  readonly problems: Problem[];
  readonly tickets: TicketSummary[];
}

/** Its cost depends on the open tickets alone. */
export async function statusOf(db: Db, settings: Places & { readonly maxWorkers?: number }): Promise<Status> {
  return {
    paused: await isPaused(db),
    problems: await allProblems(db, settings),
    ...(await slotUseOf(db, settings.maxWorkers)),
    tickets: await openTickets(db),
  };
}
