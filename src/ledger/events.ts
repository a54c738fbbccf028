import type { Selectable } from 'kysely';
import type { TicketEvent } from '../domain/events.ts';
import { replyKey } from './apply-event.ts';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';

export type EventRow = Selectable<Schema['events']>;

/** A page of a ticket's events, newest first. */
export function eventsBefore(db: Db, ticket: string, before: number, limit: number): Promise<EventRow[]> {
  const events = db.selectFrom('events').selectAll().where('ticket', '=', ticket).where('seq', '<', before);
  return events.orderBy('seq', 'desc').limit(limit).execute();
}

/** The newest of those after a position, oldest first. */
export async function eventsAfter(db: Db, ticket: string, after: number, limit: number): Promise<EventRow[]> {
  const events = db.selectFrom('events').selectAll().where('ticket', '=', ticket).where('seq', '>', after);
  return (await events.orderBy('seq', 'desc').limit(limit).execute()).reverse();
}

/** Oldest first. Sorting here lets SQLite use the index of kinds. */
export async function eventsOfKinds(
  db: Db,
  ticket: string,
  kinds: readonly TicketEvent['kind'][],
): Promise<EventRow[]> {
  const events = db.selectFrom('events').selectAll().where('ticket', '=', ticket).where('kind', 'in', kinds);
  return (await events.execute()).sort((a, b) => a.seq - b.seq);
}

interface EarlierReply {
  readonly eventId: string;
  /** The receipt of the post that shows it. */
  readonly receipt: string;
  readonly event: Extract<TicketEvent, { kind: 'replied' }>;
}

const lookBack = 200;

/** The worker's replies since it last ended a turn in good order, newest first. */
export async function repliesSinceLastTurn(db: Db, ticket: string): Promise<EarlierReply[]> {
  const rows = await db
    .selectFrom('events')
    .select(['id', 'body'])
    .where('ticket', '=', ticket)
    .where('kind', 'in', ['replied', 'reported', 'turnEnded', 'retry'])
    .orderBy('seq', 'desc')
    .limit(lookBack)
    .execute();
  const reportedIn = new Set(
    rows.flatMap(({ body }) =>
      body.kind === 'reported' && body.report.state !== 'progress' ? [body.epoch] : [],
    ),
  );
  const replies: EarlierReply[] = [];
  for (const { id, body: event } of rows) {
    if (event.kind === 'replied')
      replies.push({ eventId: id, receipt: event.replaces ?? replyKey(ticket, id), event });
    else if (event.kind !== 'reported' && !isCutOff(event, reportedIn)) break;
  }
  return replies;
}

function isCutOff(event: TicketEvent, reportedIn: ReadonlySet<number>): boolean {
  if (event.kind !== 'turnEnded') return false;
  const { ending } = event.result;
  // Once the worker has reported, these leave its turn whole.
  if (ending.kind === 'capped' || ending.kind === 'modelFailed') return !reportedIn.has(event.epoch);
  return ending.kind === 'failed'
    ? ending.transient
    : ['interrupted', 'unprepared', 'putOff', 'refused'].includes(ending.kind);
}
