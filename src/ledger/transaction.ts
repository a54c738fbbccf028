import type { TicketEvent } from '../domain/events.ts';
import type { Signal } from '../domain/signal.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Ticket } from '../domain/ticket.ts';
import type { BudgetsInForce } from './budgets.ts';
import type { Db } from './database.ts';

/** Its `budgets` are the service's. `budgetsFor` gives a repository's. */
export interface Tx extends BudgetsInForce {
  readonly db: Db;
  readonly now: number;
  readonly maxWorkers: number;
  /** Each ticket is read once and written once, however many events a transaction applies to it. */
  readonly tickets: Map<string, LoadedTicket>;
  /** Their state is worked out, and their next members begin, as the transaction ends. */
  readonly changedBatches: Set<string>;
  readonly signals: Signal[];
}

export interface LoadedTicket {
  readonly stored: Ticket;
  current: Ticket;
  readonly events: { readonly id: string; readonly event: TicketEvent }[];
}

/** Has the thread's `thread` or `outbox` workflow look at the ledger once this transaction has committed. */
export function wakeWorkflow(tx: Tx, workflow: 'thread' | 'outbox', thread: ThreadId): void {
  const isWoken = tx.signals.some((signal) => signal.workflow === workflow && signal.id === thread);
  if (!isWoken) tx.signals.push({ workflow, id: thread });
}

/** For a caller that will see to these threads itself. Gives those whose workflow would have been woken. */
export function takeThreadWakes(tx: Tx, isTaken: (thread: ThreadId) => boolean): ThreadId[] {
  const taken = new Set(tx.signals.filter(({ workflow, id }) => workflow === 'thread' && isTaken(id)));
  tx.signals.splice(0, Infinity, ...tx.signals.filter((signal) => !taken.has(signal)));
  return [...taken].map(({ id }) => id);
}
