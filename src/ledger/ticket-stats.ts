import { sql } from 'kysely';
import { asLastPolled } from '../domain/pulls.ts';
import { dayOf } from '../domain/stats/days.ts';
import type { TicketStats } from '../domain/stats/tally.ts';
import {
  firstPromptRevision,
  talliedKinds,
  tallyTicket,
  type TicketRecord,
} from '../domain/stats/ticket-tally.ts';
import type { Ticket } from '../domain/ticket.ts';
import { among, type Db } from './database.ts';
import { eventsOfKinds } from './events.ts';
import { readStateChanges } from './history.ts';
import { findThread } from './triggers.ts';
import { readAccountUsage } from './usage.ts';

/** `earlier` remembers the models of requests whose rows have been removed since. */
export async function statsOfTicket(db: Db, id: string, earlier?: TicketStats): Promise<TicketStats> {
  const { body: ticket, ...row } = await db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select(['tickets.body', 'opened_at', sql<string>`triggers.body ->> 'at'`.as('requested_at')])
    .select(
      sql<number>`exists (select 1 from events where ticket = tickets.id and kind = 'turnEnded')`.as('ended'),
    )
    .where('tickets.id', '=', id)
    .executeTakeFirstOrThrow();
  const record: TicketRecord = {
    ...(await withUnheardChanges(db, ticket)),
    requestedAt: Date.parse(row.requested_at) || row.opened_at,
    acknowledgedAt: await acknowledgedAt(db, id),
    events: await talliedEvents(db, id),
    usage: await readAccountUsage(db, id),
    hasEndedTurn: row.ended === 1,
  };
  const requests = db.selectFrom('model_requests').select('model').distinct().where('account', '=', id);
  const models = (await requests.where('model', '!=', '').execute()).map(({ model }) => model);
  return {
    day: dayOf(row.opened_at),
    repository: ticket.repository,
    models: [...new Set([...models, ...(earlier?.models ?? [])])].sort(),
    revision: firstPromptRevision(record),
    tally: tallyTicket(record),
  };
}

/** People often stop a ticket, and then finish or close its pull request themselves. */
async function withUnheardChanges(
  db: Db,
  ticket: Ticket,
): Promise<Pick<TicketRecord, 'ticket' | 'unheardMergeAt'>> {
  if (!ticket.stop && !ticket.revoked) return { ticket, unheardMergeAt: undefined };
  const pulls = [];
  let unheardMergeAt: number | undefined;
  for (const pull of ticket.pulls.filter(({ openedByTicket }) => openedByTicket)) {
    pulls.push(asLastPolled(ticket, pull, await findThread(db, pull.thread)));
    for (const { body } of await readStateChanges(db, pull.thread))
      if (body.kind === 'pull' && body.state === 'merged') unheardMergeAt ??= Date.parse(body.at);
  }
  return { ticket: { ...ticket, pulls }, unheardMergeAt };
}

/** 0.1.0 recorded only when a reply was written, and not when it was posted. */
async function acknowledgedAt(db: Db, ticket: string): Promise<number | undefined> {
  const first = await db
    .selectFrom('receipts')
    .select(['body', 'at'])
    .where('ticket', '=', ticket)
    .where(sql`body ->> '$.content.kind'`, '=', 'acknowledgement')
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst();
  return first?.body.state === 'sent' ? (first.body.sentAt ?? first.at) : undefined;
}

async function talliedEvents(db: Db, ticket: string): Promise<TicketRecord['events']> {
  const rows = await eventsOfKinds(db, ticket, talliedKinds);
  const heard = rows.flatMap(({ body }) => (body.kind === 'heard' ? [body.trigger.id] : []));
  const holdings = db.selectFrom('holdings').select('trigger').where('ticket', '=', ticket);
  const found = heard.length > 0 ? await holdings.where('trigger', 'in', among(heard)).execute() : [];
  const held = new Set(found.map(({ trigger }) => trigger));
  return rows.map(({ body: event, at }) => ({
    event,
    at,
    isHeld: event.kind === 'heard' && held.has(event.trigger.id),
  }));
}
