// Tickets as lists show them. None of these slows as the ledger grows.
import type { Selectable } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Stage } from '../domain/stage.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { StateFilter } from './ticket-counts.ts';
import { searchTickets, type TicketNumbers } from './ticket-search.ts';

const columns = ['body', 'trigger', 'opened_at', 'changed_at'] as const;

export type TicketRow = Pick<Selectable<Schema['tickets']>, (typeof columns)[number]>;

export interface TicketFilter extends StateFilter {
  /** A ticket's id, or parts of its title. */
  readonly words?: string;
  readonly isOpen?: boolean;
}

/** An index answers this alone, so that merging many repositories' lists reads no ticket that is not shown. */
function selectTicketNumbers(db: Db, { stage, outcome, repositories }: StateFilter): TicketNumbers {
  const all = db.selectFrom('tickets').select('number');
  const own = repositories ? all.where('repository', 'in', among(repositories)) : all;
  // A ticket has an outcome exactly when it has ended.
  if (outcome && stage && stage !== 'ended') return own.where('number', '=', 0);
  const [column, state] = outcome ? (['outcome', outcome] as const) : (['stage', stage] as const);
  if (!state) return own;
  // Given `=`, SQLite would spare itself a sort, and go through that state's tickets of every repository.
  return repositories ? own.where(column, 'in', among([state])) : own.where(column, '=', state);
}

export function readTicketRow(db: Db, id: string): Promise<TicketRow> {
  return db.selectFrom('tickets').select(columns).where('id', '=', id).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function openTicketsAt(
  db: Db,
  stage: Stage,
  limit: number,
  repositories?: readonly RepositoryKey[],
): Promise<TicketRow[]> {
  const oldest = selectTicketNumbers(db, { stage, repositories }).orderBy('number').limit(limit);
  return db.selectFrom('tickets').select(columns).where('number', 'in', oldest).orderBy('number').execute();
}

/** A page, newest first. */
export async function ticketsBefore(
  db: Db,
  { words, isOpen, ...filter }: TicketFilter,
  before: number,
  limit: number,
): Promise<(TicketRow & { position: number })[]> {
  const tickets = isOpen
    ? selectTicketNumbers(db, filter).where('outcome', 'is', null)
    : selectTicketNumbers(db, filter);
  const newest = words
    ? among(await searchTickets(db, { tickets, filter }, words, { before, limit }))
    : tickets.where('number', '<', before).orderBy('number', 'desc').limit(limit);
  return db
    .selectFrom('tickets')
    .select([...columns, 'number as position'])
    .where('number', 'in', newest)
    .orderBy('number', 'desc')
    .execute();
}
