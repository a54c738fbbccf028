import { sql } from 'kysely';
import type { TicketProgress } from '../domain/status/progress.ts';
import type { StatusFacts } from '../domain/status/words.ts';
import type { Ticket } from '../domain/ticket.ts';
import type { Db } from './database.ts';
import { markStatusDue } from './status-comments.ts';
import type { Tx } from './transaction.ts';
import { readAccountUsage } from './usage.ts';

async function readTicketProgress(db: Db, ticket: string): Promise<TicketProgress> {
  const rows = db.selectFrom('ticket_progress').select('body').where('ticket', '=', ticket);
  return (await rows.executeTakeFirst())?.body ?? {};
}

/** Progress is no event, so it signals no workflow. */
export async function changeProgress(
  tx: Tx,
  ticket: string,
  change: (progress: TicketProgress) => TicketProgress,
): Promise<void> {
  const before = await readTicketProgress(tx.db, ticket);
  const after = change(before);
  if (after !== before)
    await tx.db
      .replaceInto('ticket_progress')
      .values({ ticket, body: JSON.stringify(after) })
      .execute();
  await markStatusDue(tx, ticket);
}

/** After a restore, a comment may show later words of the worker than these. */
export async function forgetWorkersWords(db: Db): Promise<void> {
  await db
    .updateTable('ticket_progress')
    .set({ body: sql`json_remove(body, '$.checklist', '$.note')` })
    .execute();
}

export async function readStatusFacts(db: Db, ticket: Ticket): Promise<StatusFacts> {
  const row = await db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select(['number', 'by_person', 'slot_since', 'opened_at', 'changed_at'])
    .select(sql<string>`triggers.body ->> 'at'`.as('written'))
    .where('tickets.id', '=', ticket.id)
    .executeTakeFirstOrThrow();
  const isInLine = ticket.slot === 'wanted' && !ticket.awaitsRepository;
  return {
    ticket,
    progress: await readTicketProgress(db, ticket.id),
    ...(isInLine && { place: (await ticketsAhead(db, ticket, row)) + 1 }),
    usage: await readAccountUsage(db, ticket.id),
    // The source's clock may be ahead of this machine's.
    requestedAt: Math.min(Date.parse(row.written), row.opened_at),
    changedAt: row.changed_at,
  };
}

/** In the order in which `grants` serves one repository. */
async function ticketsAhead(
  db: Db,
  { repository }: Ticket,
  own: { number: number; by_person: number; slot_since: number },
): Promise<number> {
  const { count } = await db
    .selectFrom('tickets')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('slot', '=', 'wanted')
    .where('repository', '=', repository)
    .where(
      sql<boolean>`(-by_person, slot_since, number) < (${-own.by_person}, ${own.slot_since}, ${own.number})`,
    )
    .executeTakeFirstOrThrow();
  return count;
}
