import type { Signal } from '../domain/signal.ts';
import { captionOf, ticketStatus } from '../domain/ticket-status.ts';
import type { Db } from './database.ts';
import { readTicket } from './tickets.ts';

export async function requestUrlOf(db: Db, ticket: string): Promise<string> {
  const { url } = await db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select('url')
    .where('tickets.id', '=', ticket)
    .executeTakeFirstOrThrow();
  return url;
}

/** Any signal may be the one that starts a ticket's run, and only a start can set its Summary and Details. */
export async function withCaption(db: Db, signal: Signal): Promise<Signal> {
  if (signal.workflow !== 'ticket') return signal;
  const status = ticketStatus(await readTicket(db, signal.id), await requestUrlOf(db, signal.id));
  return { ...signal, caption: captionOf(status) };
}
