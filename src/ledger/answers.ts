import { sql } from 'kysely';
import type { TicketEvent } from '../domain/events.ts';
import { heldInTurn } from '../domain/inbox.ts';
import type { ReplyKind } from '../domain/receipt.ts';
import type { Ticket } from '../domain/ticket.ts';
import type { Db } from './database.ts';
import { mostAnswers } from './stamps.ts';

/** The triggers that a ticket's reply deals with. One that ends a stretch of work stands for all that it has read. */
export async function answeredBy(
  db: Db,
  ticket: Ticket,
  kind: ReplyKind,
  cause: TicketEvent,
): Promise<string[]> {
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
