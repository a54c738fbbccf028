import type { Usage } from '../../domain/usage.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { Problem } from '../../ledger/problems.ts';
import { usageToday } from '../../ledger/usage.ts';
import { allProblems, type StateLocation } from './problems.ts';
import { type SlotUse, slotUseOf } from './slots.ts';
import { openTickets, type TicketSummary } from './tickets.ts';

export interface ServiceStatus extends SlotUse {
  readonly paused: boolean;
  readonly problems: Problem[];
  /** Of all tickets and Evals, since midnight UTC. */
  readonly today: Usage;
  readonly tickets: TicketSummary[];
}

/** Its cost depends on the open tickets alone. */
export async function statusOf(
  db: Db,
  settings: StateLocation & { readonly maxWorkers?: number },
): Promise<ServiceStatus> {
  return {
    paused: await isPaused(db),
    problems: await allProblems(db, settings),
    ...(await slotUseOf(db, settings.maxWorkers)),
    today: await usageToday(db),
    tickets: await openTickets(db),
  };
}
