import { randomUUID } from 'node:crypto';
import type { TicketEvent } from '../domain/events.ts';
import { type Reduction, reduceTicket } from '../domain/reduce-ticket.ts';
import { answeredBy } from './answers.ts';
import { storeHoldings } from './holdings.ts';
import { addReply, addReplyOnce, withdrawReplies } from './receipts.ts';
import { loadTicket, storeSubscriptions } from './tickets.ts';
import type { Tx } from './transaction.ts';

/**
 * Runs one step of a ticket and stores all that follows from it, once per event id. An event with no id is one
 * that the ticket's own state keeps from happening twice.
 */
export async function apply(
  tx: Tx,
  ticketId: string,
  eventId: string | undefined,
  event: TicketEvent,
): Promise<Reduction> {
  const loaded = await loadTicket(tx, ticketId);
  const before = loaded.current;
  const id = eventId ?? `${event.kind}/${randomUUID()}`;
  if (await wasApplied(tx, ticketId, id)) return { ticket: before, replies: [], holdings: [] };

  const result = reduceTicket(before, event, tx.now, tx.budgets);
  if (result.refusal !== undefined) return result;
  const { ticket } = result;
  loaded.current = ticket;
  loaded.events.push({ id, event });
  await tx.db
    .insertInto('events')
    .values({ ticket: ticketId, id, kind: event.kind, body: JSON.stringify(event), at: tx.now })
    .execute();

  if (ticket.subscriptions !== before.subscriptions) await storeSubscriptions(tx, ticket);
  if (event.kind === 'stop') await withdrawReplies(tx, ticketId);
  await storeHoldings(tx, ticketId, result.holdings);
  for (const [index, { once, ...reply }] of result.replies.entries()) {
    if (once) {
      await addReplyOnce(tx, once, reply, ticketId);
      continue;
    }
    const answers = await answeredBy(tx.db, ticket, reply.kind, event);
    const summary = reply.kind === 'answer' && event.kind !== 'replied' && { isSummary: true };
    await addReply(
      tx,
      replyKey(ticketId, id, index),
      { ...reply, ...summary, answers },
      { ticket: ticketId },
    );
  }
  return result;
}

export const replyKey = (ticket: string, eventId: string, index = 0): string =>
  `${ticket}/${eventId}/${index}`;

export async function wasApplied({ db }: Pick<Tx, 'db'>, ticket: string, id: string): Promise<boolean> {
  const found = db.selectFrom('events').select('seq').where('ticket', '=', ticket).where('id', '=', id);
  return (await found.executeTakeFirst()) !== undefined;
}
