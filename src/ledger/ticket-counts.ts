// SQLite's triggers keep these counts, so reading them costs the same however many tickets there are.
import { type SelectQueryBuilder, sql } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Stage } from '../domain/stage.ts';
import type { Outcome } from '../domain/ticket.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';

/** Nothing stands for all. */
type Keys = readonly RepositoryKey[] | undefined;

export interface StateFilter {
  readonly stage?: Stage;
  readonly outcome?: Outcome;
  readonly repositories?: Keys;
}

function summed(db: Db, repositories: Keys): SelectQueryBuilder<Schema, 'ticket_counts', { count: number }> {
  const all = db.selectFrom('ticket_counts').select(sql<number>`coalesce(sum(count), 0)`.as('count'));
  return repositories ? all.where('repository', 'in', among(repositories)) : all;
}

export async function countTickets(db: Db, { stage, outcome, repositories }: StateFilter): Promise<number> {
  let tickets = summed(db, repositories);
  if (stage) tickets = tickets.where('stage', '=', stage);
  if (outcome) tickets = tickets.where('outcome', '=', outcome);
  return (await tickets.executeTakeFirstOrThrow()).count;
}

export function countOpenByStage(db: Db, repositories?: Keys): Promise<{ stage: Stage; count: number }[]> {
  return summed(db, repositories).select('stage').where('outcome', '=', '').groupBy('stage').execute();
}

export async function outcomeCounts(db: Db, repositories?: Keys): Promise<Record<Outcome, number>> {
  const ended = summed(db, repositories).select('outcome').where('stage', '=', 'ended');
  const counts = { merged: 0, completed: 0, closed: 0, dropped: 0, stopped: 0 };
  for (const { outcome, count } of await ended.groupBy('outcome').execute())
    if (outcome) counts[outcome] = count;
  return counts;
}

interface RepositoryCount {
  readonly repository: RepositoryKey;
  /** An open ticket's stage, or an ended one's outcome. */
  readonly state: string;
  readonly count: number;
  /** The lowest number that was ever among them. */
  readonly first: number;
}

export function countByRepository(db: Db): Promise<RepositoryCount[]> {
  const state = sql<string>`iif(outcome = '', stage, outcome)`.as('state');
  return db.selectFrom('ticket_counts').select(['repository', state, 'count', 'first']).execute();
}
