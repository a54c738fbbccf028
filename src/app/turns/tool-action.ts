// What the worker's tools have in common.
import type { TurnEvent } from '../../domain/events.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { readMandates } from '../../ledger/tickets.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';

/** How many of the newest things that a ticket has heard the worker can name. */
export const answerable = 500;

/** An event for the ticket, and what the worker is told once it is taken. */
export interface Action {
  readonly event: TurnEvent;
  /** Keeps a turn that is run again from saying the same thing twice. */
  readonly id?: string;
  readonly done: string;
  /** The event records that the worker did not get what it asked for. */
  readonly isRefusal?: boolean;
}

export const refuse = (text: string): ToolAnswer => ({ refused: true, text });

/** Oldest first. */
export async function readTicketRequests(db: Db, { id }: Ticket): Promise<Trigger[]> {
  return Promise.all(
    (await readMandates(db, id)).map(async ({ trigger }) => (await readTrigger(db, trigger)).body),
  );
}
