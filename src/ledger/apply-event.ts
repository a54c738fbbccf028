import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { TicketEvent } from '../domain/events.ts';
import { forgeActionsIn } from '../domain/forge-action.ts';
import { heldInTurn } from '../domain/inbox.ts';
import type { ReplyKind } from '../domain/receipt.ts';
import { reduceTicket, type Reduction } from '../domain/reduce-ticket.ts';
import type { Ticket } from '../domain/ticket.ts';
import { budgetsFor } from './budgets.ts';
import type { Db } from './database.ts';
import { storeHoldings } from './holdings.ts';
import { addAction, addReply, addReplyOnce, withdrawReplies } from './receipts.ts';
import { mostAnswers } from './stamps.ts';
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

  const result = reduceTicket(before, event, tx.now, await budgetsFor(tx, before.repository));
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
    const answers = reply.answers ?? (await answeredBy(tx.db, ticket, reply.kind, event));
    const summary = reply.kind === 'answer' &&
      event.kind !== 'replied' &&
      !reply.answers && { isSummary: true };
    const key = replyKey(ticketId, id, index);
    await addReply(tx, key, { ...reply, ...summary, answers }, { ticket: ticketId });
  }
  for (const [index, action] of forgeActionsIn(event).entries())
    await addAction(tx, `${replyKey(ticketId, id, index)}/${action.kind}`, action, ticketId);
  return result;
}

export const replyKey = (ticket: string, eventId: string, index = 0): string =>
  `${ticket}/${eventId}/${index}`;

export async function wasApplied({ db }: Pick<Tx, 'db'>, ticket: string, id: string): Promise<boolean> {
  const found = db.selectFrom('events').select('seq').where('ticket', '=', ticket).where('id', '=', id);
  return (await found.executeTakeFirst()) !== undefined;
}

/** The triggers that a ticket's reply deals with. One that ends a stretch of work stands for all that it has read. */
async function answeredBy(db: Db, ticket: Ticket, kind: ReplyKind, cause: TicketEvent): Promise<string[]> {
  if (kind === 'acknowledgement') return [];
  if (cause.kind === 'replied' || cause.kind === 'reviewed') {
    const unanswered = new Set(ticket.unanswered?.map(({ id }) => id));
    return heldInTurn(ticket).flatMap(({ id }) => (unanswered.has(id) ? [] : [id]));
  }
  const mandates = await db
    .selectFrom('mandates')
    .select('trigger')
    .where('ticket', '=', ticket.id)
    .execute();
  const read = await db
    .selectFrom('holdings')
    .select('trigger')
    .where('ticket', '=', ticket.id)
    .where('state', 'in', ['handled', 'dropped'])
    .orderBy(sql`rowid`, 'desc')
    .limit(mostAnswers)
    .execute();
  const stop = ticket.stop?.trigger ? [ticket.stop.trigger] : [];
  const [granted, held] = [mandates, read].map((rows) => rows.map(({ trigger }) => trigger));
  return [...new Set([stop, granted, ticket.stop?.unread?.ids, held].flatMap((ids) => ids ?? []))];
}
