// Totals of tickets by span of days, so that reading a period costs the same however many tickets it has.
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Selectable, sql } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import { type DaySpan, spansHolding } from '../domain/stats/days.ts';
import { addTally, emptyTally, type Tally, type TicketStats } from '../domain/stats/tally.ts';
import { among, type Db, inTransaction } from './database.ts';
import type { Schema } from './schema.ts';
import { statsOfTicket } from './ticket-stats.ts';

const batchSize = 100;

/** A key cannot be null, so these stand for all repositories, for no model and for no revision. */
const none = { repository: '', model: '', revision: -1 } as const;

type TotalKey = Omit<Selectable<Schema['stats_totals']>, 'body'>;

export interface StatsTotal extends DaySpan {
  readonly repository: RepositoryKey;
  readonly model: string | null;
  readonly revision: number | null;
  readonly tally: Tally;
}

/** Brings the totals up to date with the tickets that have changed, which the ledger's own triggers note in `stats_due`. */
export async function catchUpStats(db: Db): Promise<void> {
  const due = db.selectFrom('stats_due').select('ticket').limit(1);
  if (!(await due.executeTakeFirst())) return;
  while ((await inTransaction(db, countDueTickets)) === batchSize) await setImmediate();
}

async function countDueTickets(db: Db): Promise<number> {
  const rows = await db.selectFrom('stats_due').select('ticket').limit(batchSize).execute();
  const due = rows.map(({ ticket }) => ticket);
  const added: TicketStats[] = [];
  const removed: TicketStats[] = [];
  for (const ticket of due) {
    const stored = db.selectFrom('ticket_stats').select('body').where('ticket', '=', ticket);
    const earlier = (await stored.executeTakeFirst())?.body;
    const stats = await statsOfTicket(db, ticket, earlier);
    if (isDeepStrictEqual(stats, earlier)) continue;
    if (earlier) removed.push(earlier);
    added.push(stats);
    await db
      .replaceInto('ticket_stats')
      .values({ ticket, body: JSON.stringify(stats) })
      .execute();
  }
  await changeTotals(db, added, removed);
  await db.deleteFrom('stats_due').where('ticket', 'in', among(due)).execute();
  return due.length;
}

/** Writes each total once, however many of the tickets it holds. */
export async function changeTotals(
  db: Db,
  added: readonly TicketStats[],
  removed: readonly TicketStats[],
): Promise<void> {
  const changes = new Map<string, { key: TotalKey; change: Tally }>();
  function count(stats: TicketStats, sign: 1 | -1): void {
    for (const key of totalsHolding(stats)) {
      const name = JSON.stringify(key);
      const change = addTally(changes.get(name)?.change ?? emptyTally(), stats.tally, sign);
      changes.set(name, { key, change });
    }
  }
  for (const stats of removed) count(stats, -1);
  for (const stats of added) count(stats, 1);
  for (const { key, change } of changes.values()) await changeTotal(db, key, change);
}

function totalsHolding({ day, repository: own, models, revision }: TicketStats): TotalKey[] {
  const group = { model: models.join(' + '), revision: revision ?? none.revision };
  return spansHolding(day).flatMap((span) =>
    [own, none.repository].map((repository) => ({ ...span, repository, ...group })),
  );
}

async function changeTotal(db: Db, key: TotalKey, change: Tally): Promise<void> {
  const stored = db.selectFrom('stats_totals').select('body');
  const before = await stored.where((eb) => eb.and(key)).executeTakeFirst();
  const total = addTally(before?.body ?? emptyTally(), change);
  const write =
    total.requests === 0
      ? db.deleteFrom('stats_totals').where((eb) => eb.and(key))
      : db.replaceInto('stats_totals').values({ ...key, body: JSON.stringify(total) });
  await write.execute();
}

/** Of kept spans: for these repositories, for `each` one, or for all `together`. */
export async function statsTotals(
  db: Db,
  spans: readonly DaySpan[],
  of: readonly RepositoryKey[] | 'each' | 'together',
): Promise<StatsTotal[]> {
  const wanted =
    typeof of === 'string'
      ? sql`repository ${sql.raw(of === 'each' ? '>' : '=')} ${none.repository}`
      : sql`repository in ${among(of)}`;
  // A cross join keeps the order, so each span is one look-up.
  const { rows } = await sql<Selectable<Schema['stats_totals']>>`
    select stats_totals.* from json_each(${JSON.stringify(spans)}) cross join stats_totals
    where days = value ->> 'days' and start = value ->> 'start' and ${wanted}`.execute(db);
  return rows.map(({ days, start, repository, model, revision, body }) => ({
    ...{ days, start, repository, tally: body },
    model: model === none.model ? null : model,
    revision: revision === none.revision ? null : revision,
  }));
}

/** It rises with each change of the totals, since a ticket's row is replaced by one with a higher rowid. */
export async function statsPosition(db: Db): Promise<number> {
  const { rows } = await sql<{ last: number | null }>`select max(rowid) as last from ticket_stats`.execute(
    db,
  );
  return rows[0]?.last ?? 0;
}

/** Those whose totals have changed since that `statsPosition`. */
export async function repositoriesCountedAfter(db: Db, position: number): Promise<RepositoryKey[]> {
  const { rows } = await sql<{ repository: RepositoryKey }>`
    select distinct body ->> 'repository' as repository from ticket_stats where rowid > ${position}`.execute(
    db,
  );
  return rows.map(({ repository }) => repository);
}

/** That of the oldest ticket. */
export async function firstStatsDay(db: Db, of?: readonly RepositoryKey[]): Promise<number | undefined> {
  const all = db.selectFrom('stats_totals').select('start').where('days', '=', 1);
  const days = of ? all.where('repository', 'in', among(of)) : all;
  return (await days.orderBy('start').limit(1).executeTakeFirst())?.start;
}
