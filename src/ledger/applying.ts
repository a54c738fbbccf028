import { randomUUID } from 'node:crypto';
import type { TicketEvent } from '../domain/events.ts';
import { type Holding, isReleased } from '../domain/holding.ts';
import { type Step, step } from '../domain/step.ts';
import type { Ticket } from '../domain/ticket.ts';
import { addReply, withdrawReplies } from './receipts.ts';
import { loadTicket, storeSubscriptions } from './tickets.ts';
import type { Tx } from './transaction.ts';
import { releaseTrigger } from './triggers.ts';

/**
 * Runs one step of a ticket and stores all that follows from it, once per event id. An event with no id is one
 * that the ticket's own state keeps from happening twice.
 */
export async function apply(
  tx: Tx,
  ticketId: string,
  eventId: string | undefined,
  event: TicketEvent,
): Promise<Step> {
  const loaded = await loadTicket(tx, ticketId);
  const before = loaded.current;
  const id = eventId ?? `${event.kind}/${randomUUID()}`;
  if (await wasApplied(tx, ticketId, id)) return { ticket: before, replies: [], holdings: [] };

  const result = step(before, event, tx.now, tx.budgets);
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
  for (const [index, reply] of result.replies.entries()) {
    await addReply(tx, `${ticketId}/${id}/${index}`, reply, { ticket: ticketId });
  }
  for (const holding of result.holdings) await storeHolding(tx, ticket, holding);
  return result;
}

async function wasApplied({ db }: Tx, ticket: string, id: string): Promise<boolean> {
  const found = db.selectFrom('events').select('seq').where('ticket', '=', ticket).where('id', '=', id);
  return (await found.executeTakeFirst()) !== undefined;
}

async function storeHolding(tx: Tx, ticket: Ticket, { trigger, state, reason }: Holding): Promise<void> {
  const values = { state, reason: reason ?? null };
  await tx.db
    .insertInto('holdings')
    .values({ trigger, ticket: ticket.id, ...values })
    .onConflict((conflict) => conflict.doUpdateSet(values))
    .execute();
  if (state !== 'returned') return;
  const all = await tx.db.selectFrom('holdings').select('state').where('trigger', '=', trigger).execute();
  if (isReleased(all)) await releaseTrigger(tx, trigger);
}
