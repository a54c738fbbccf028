// Tickets as lists show them. None of these slows as tickets end, unless it says so.
import { type RawBuilder, type Selectable, type SelectQueryBuilder, sql } from 'kysely';
import { idPrefixOf, type Repository, type RepositoryKey } from '../domain/repository.ts';
import type { Stage } from '../domain/stage.ts';
import type { Outcome } from '../domain/ticket.ts';
import { conventionsOf } from '../platforms/conventions.ts';
import { among, type Db } from './database.ts';
import { allRepositories } from './repositories.ts';
import type { Schema } from './schema.ts';

const columns = ['body', 'trigger', 'opened_at', 'changed_at'] as const;

export type TicketRow = Pick<Selectable<Schema['tickets']>, (typeof columns)[number]>;

export interface TicketFilter {
  readonly stage?: Stage;
  readonly outcome?: Outcome;
  /** A ticket's id, or parts of its title. */
  readonly words?: string;
  readonly repositories?: Keys;
}

/** Nothing stands for all. */
type Keys = readonly RepositoryKey[] | undefined;

function ticketsIn(db: Db, repositories: Keys): SelectQueryBuilder<Schema, 'tickets', object> {
  const all = db.selectFrom('tickets');
  return repositories ? all.where('repository', 'in', among(repositories)) : all;
}

export function readTicketRow(db: Db, id: string): Promise<TicketRow> {
  return db.selectFrom('tickets').select(columns).where('id', '=', id).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function openTicketsAt(
  db: Db,
  stage: Stage,
  limit: number,
  repositories?: Keys,
): Promise<TicketRow[]> {
  const open = ticketsIn(db, repositories).select(columns).where('outcome', 'is', null);
  return open.where('stage', '=', stage).orderBy('number').limit(limit).execute();
}

/** A page, newest first. */
export async function ticketsBefore(
  db: Db,
  { stage, outcome, words, repositories }: TicketFilter,
  before: number,
  limit: number,
): Promise<(TicketRow & { position: number })[]> {
  let tickets = ticketsIn(db, repositories).select([...columns, 'number as position']);
  if (outcome) tickets = tickets.where('outcome', '=', outcome);
  if (stage) tickets = tickets.where('stage', '=', stage);
  if (words) tickets = tickets.where(matching(words, await allRepositories(db)));
  // This lets the index pass over the ended ones.
  if (stage && stage !== 'ended') tickets = tickets.where('outcome', 'is', null);
  return tickets.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute();
}

export function countOpenByStage(db: Db, repositories?: Keys): Promise<{ stage: Stage; count: number }[]> {
  return ticketsIn(db, repositories)
    .select((eb) => ['stage', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is', null)
    .groupBy('stage')
    .execute();
}

/** Counts index entries, so unlike the rest it slows as tickets end. `statusOf` leaves it out for that reason. */
export async function outcomeCounts(db: Db, repositories?: Keys): Promise<Record<Outcome, number>> {
  const rows = await ticketsIn(db, repositories)
    .select((eb) => ['outcome', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is not', null)
    .groupBy('outcome')
    .execute();
  const counts = { merged: 0, completed: 0, closed: 0, dropped: 0, stopped: 0 };
  for (const { outcome, count } of rows) if (outcome) counts[outcome] = count;
  return counts;
}

interface RepositoryCount {
  readonly repository: RepositoryKey;
  /** An open ticket's stage, or an ended one's outcome. */
  readonly state: string;
  readonly count: number;
  /** The lowest number among them. */
  readonly first: number;
}

/** It slows as `outcomeCounts` does. */
export async function countByRepository(db: Db): Promise<RepositoryCount[]> {
  const counted = db
    .selectFrom('tickets')
    .select((eb) => ['repository', eb.fn.countAll<number>().as('count'), eb.fn.min('number').as('first')]);
  const open = counted.select('stage as state').where('outcome', 'is', null).groupBy(['repository', 'stage']);
  const ended = counted
    .select(sql<string>`outcome`.as('state'))
    .where('outcome', 'is not', null)
    .groupBy(['repository', 'outcome']);
  return [...(await open.execute()), ...(await ended.execute())];
}

/** A condition on `tickets`: each word, in any order, names the ticket or is in its title. */
function matching(search: string, known: readonly Repository[]): RawBuilder<boolean> {
  const words = search.replace(/^t\s+(?=\d+$)/i, 'T').split(/\s+/);
  const conditions = words.map(
    (word) => sql`(title glob ${anywhereInAnyCase(word)} or ${naming(word, known)})`,
  );
  return sql<boolean>`(${sql.join(conditions, sql` and `)})`;
}

/** `4`, `T4`, `T-4` and `#4` name a ticket. A source's short reference also names the tickets of that thread. */
function naming(word: string, known: readonly Repository[]): RawBuilder<unknown> {
  const number = Number(/^(?:#|t-?)?(\d{1,15})$/i.exec(word)?.[1] ?? 0);
  const threads = (/[#!]\d/.test(word) ? known : []).flatMap(({ key, forge, name }) => {
    const thread = conventionsOf(forge)?.references?.threadAt(word, [name]);
    return thread?.replace(idPrefixOf(forge), idPrefixOf(key)) ?? [];
  });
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
