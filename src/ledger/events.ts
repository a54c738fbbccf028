import type { Selectable } from 'kysely';
import type { TicketEvent } from '../domain/events.ts';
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
