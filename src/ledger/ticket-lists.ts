// Tickets as lists show them. None of these slows as tickets end, unless it says so.
import { type RawBuilder, type Selectable, sql } from 'kysely';
import type { Stage } from '../domain/stage.ts';
import type { Outcome } from '../domain/ticket.ts';
import { sourceConventions } from '../platforms/conventions.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';

const columns = ['body', 'trigger', 'opened_at', 'changed_at'] as const;

export type TicketRow = Pick<Selectable<Schema['tickets']>, (typeof columns)[number]>;

export interface TicketFilter {
  readonly stage?: Stage;
  readonly outcome?: Outcome;
  /** A ticket's id, or parts of its title. */
  readonly words?: string;
}

export function readTicketRow(db: Db, id: string): Promise<TicketRow> {
  return db.selectFrom('tickets').select(columns).where('id', '=', id).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function openTicketsAt(db: Db, stage: Stage, limit: number): Promise<TicketRow[]> {
  const open = db.selectFrom('tickets').select(columns).where('outcome', 'is', null);
  return open.where('stage', '=', stage).orderBy('number').limit(limit).execute();
}

/** A page, newest first. */
export function ticketsBefore(
  db: Db,
  { stage, outcome, words }: TicketFilter,
  before: number,
  limit: number,
): Promise<(TicketRow & { position: number })[]> {
  let tickets = db.selectFrom('tickets').select([...columns, 'number as position']);
  if (outcome) tickets = tickets.where('outcome', '=', outcome);
  if (stage) tickets = tickets.where('stage', '=', stage);
  if (words) tickets = tickets.where(matching(words));
  // This lets the index pass over the ended ones.
  if (stage && stage !== 'ended') tickets = tickets.where('outcome', 'is', null);
  return tickets.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute();
}

export function countOpenByStage(db: Db): Promise<{ stage: Stage; count: number }[]> {
  return db
    .selectFrom('tickets')
    .select((eb) => ['stage', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is', null)
    .groupBy('stage')
    .execute();
}

/** Counts index entries, so unlike the rest it slows as tickets end. `statusOf` leaves it out for that reason. */
export async function outcomeCounts(db: Db): Promise<Record<Outcome, number>> {
  const rows = await db
    .selectFrom('tickets')
    .select((eb) => ['outcome', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is not', null)
    .groupBy('outcome')
    .execute();
  const counts = { merged: 0, completed: 0, closed: 0, dropped: 0, stopped: 0 };
  for (const { outcome, count } of rows) if (outcome) counts[outcome] = count;
  return counts;
}

/** A condition on `tickets`: each word, in any order, names the ticket or is in its title. */
function matching(search: string): RawBuilder<boolean> {
  const words = search.replace(/^t\s+(?=\d+$)/i, 'T').split(/\s+/);
  const conditions = words.map((word) => sql`(title glob ${anywhereInAnyCase(word)} or ${naming(word)})`);
  return sql<boolean>`(${sql.join(conditions, sql` and `)})`;
}

/** `4`, `T4`, `T-4` and `#4` name a ticket. A source's short reference also names the tickets of that thread. */
function naming(word: string): RawBuilder<unknown> {
  const number = Number(/^(?:#|t-?)?(\d{1,15})$/i.exec(word)?.[1] ?? 0);
  const threads = sourceConventions.flatMap(({ references }) => references?.threadAt(word, []) ?? []);
  if (threads.length === 0) return sql`number = ${number}`;
  return sql`number = ${number} or id in (select ticket from subscriptions where thread in ${among(threads)})`;
}

/** SQLite's `like` and `lower` know the case of ASCII letters only, so the pattern lists both cases itself. */
function anywhereInAnyCase(word: string): string {
  const pattern = word.replace(/[\p{L}*?[]/gu, (character) => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()];
    return `[${cases.filter((each) => each.length === character.length).join('')}]`;
  });
  return `*${pattern}*`;
}
