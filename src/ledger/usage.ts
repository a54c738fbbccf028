// Model requests, and their running totals. No read here slows as requests pile up.
import { type Selectable, sql } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import { isoTime } from '../domain/time.ts';
import type { ModelRequest, Usage } from '../domain/usage.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export const evalAccount = (id: number): string => `eval/${id}`;
export const dayAccount = (time: number, repository?: RepositoryKey): string =>
  `day/${isoTime(time).slice(0, 10)}${repository ? `/${repository}` : ''}`;
export const batchAccount = (id: string): string => `batch/${id}`;
export const forgottenAccount = (ticket: string): string => `forgotten/${ticket}`;
const allTime = 'all';
const hour = 3_600_000;

/** Sums of fractions drift, and 0.7 and 0.1 must reach a cap of 0.8. */
export const roundCost = (cost: number): number => Number(cost.toFixed(9));

/** A second record of a request takes the place of the first, on the day of the first. */
export async function storeRequest(
  { db, now }: Tx,
  account: string,
  request: ModelRequest,
  repository: RepositoryKey | null = null,
  batch?: string,
): Promise<void> {
  const { id, model, tokens, cost = null, estimated } = request;
  const earlier = await db
    .selectFrom('model_requests')
    .selectAll()
    .where('account', '=', account)
    .where('id', '=', id)
    .executeTakeFirst();
  if (earlier?.is_estimated === 0 && estimated) return;
  const { input, output, cacheRead: cache_read, cacheWrite: cache_write } = tokens;
  const row: Schema['model_requests'] = {
    ...{ id, account, repository, model, cost, input, output, cache_read, cache_write },
    is_estimated: estimated ? 1 : 0,
    at: earlier?.at ?? now,
  };
  await db.replaceInto('model_requests').values(row).execute();
  if (earlier) await addToTotals(db, earlier, -1, batch);
  await addToTotals(db, row, 1, batch);
}

async function addToTotals(
  db: Db,
  row: Schema['model_requests'],
  sign: 1 | -1,
  batch?: string,
): Promise<void> {
  const change = {
    cost: sign * (row.cost ?? 0),
    requests: sign,
    unpriced: row.cost === null ? sign : 0,
    estimated: sign * row.is_estimated,
    input: sign * row.input,
    output: sign * row.output,
    cache_read: sign * row.cache_read,
    cache_write: sign * row.cache_write,
  };
  const sums = Object.entries(change).map(
    ([column, by]) => [column, sql`${sql.ref(column)} + ${by}`] as const,
  );
  const own = [
    ...(row.repository ? [dayAccount(row.at, row.repository)] : []),
    ...(batch ? [batchAccount(batch)] : []),
  ];
  await db
    .insertInto('usage')
    .values([row.account, dayAccount(row.at), ...own, allTime].map((account) => ({ account, ...change })))
    .onConflict((conflict) => conflict.doUpdateSet(Object.fromEntries(sums)))
    .execute();
}

/** Of one repository, or else of all. */
export const usageToday = (db: Db, repository?: RepositoryKey): Promise<Usage> =>
  readAccountUsage(db, dayAccount(Date.now(), repository));

export async function usageTodayIn(db: Db, repositories: readonly RepositoryKey[]): Promise<Usage> {
  const accounts = repositories.map((key) => dayAccount(Date.now(), key));
  const { rows } = await sql<Selectable<Schema['usage']>>`
    select total(cost) as cost, total(requests) as requests, total(unpriced) as unpriced,
      total(estimated) as estimated, total(input) as input, total(output) as output,
      total(cache_read) as cache_read, total(cache_write) as cache_write
    from usage where account in ${among(accounts)}`.execute(db);
  return rows[0] ? toUsage(rows[0]) : nothingUsed;
}

export async function repositoriesSpendingOn(db: Db, time: number): Promise<RepositoryKey[]> {
  const start = `${dayAccount(time)}/`;
  const rows = db
    .selectFrom('usage')
    .select('account')
    .where('account', '>', start)
    .where('account', '<', `${start}~`);
  return (await rows.execute()).map(({ account }) => account.slice(start.length));
}

/** For counters, which must never fall. It leaves out the last hour's estimates, since less may yet replace them. */
export async function allTimeUsage(db: Db): Promise<Usage> {
  const { rows } = await sql<Selectable<Schema['usage']>>`
    select usage.cost - total(recent.cost) as cost, requests, unpriced, estimated,
      usage.input - total(recent.input) as input, usage.output - total(recent.output) as output,
      usage.cache_read - total(recent.cache_read) as cache_read,
      usage.cache_write - total(recent.cache_write) as cache_write
    from usage left join model_requests as recent on recent.at > ${Date.now() - hour} and recent.is_estimated
    where usage.account = ${allTime} group by usage.account`.execute(db);
  return rows[0] ? toUsage(rows[0]) : nothingUsed;
}

export async function readAccountUsage(db: Db, account: string): Promise<Usage> {
  return (await readAccountUsages(db, [account]))(account);
}

/** Reads these accounts at once, and gives the look-up. */
export async function readAccountUsages(
  db: Db,
  accounts: readonly string[],
): Promise<(account: string) => Usage> {
  const rows = await db.selectFrom('usage').selectAll().where('account', 'in', among(accounts)).execute();
  const found = new Map(rows.map((row) => [row.account, toUsage(row)]));
  return (account) => found.get(account) ?? nothingUsed;
}

const nothingUsed: Usage = {
  cost: 0,
  tokens: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  requests: 0,
  unpricedRequests: 0,
  estimatedRequests: 0,
};

function toUsage(row: Selectable<Schema['usage']>): Usage {
  const { requests, unpriced, input, output, cache_read: cacheRead, cache_write: cacheWrite } = row;
  const cost = Math.max(0, roundCost(row.cost));
  if (requests === 0 && cost === 0) return nothingUsed;
  return {
    cost: unpriced === requests && cost === 0 ? null : cost,
    tokens: input + output + cacheRead + cacheWrite > 0 ? { input, output, cacheRead, cacheWrite } : null,
    requests,
    unpricedRequests: unpriced,
    estimatedRequests: row.estimated,
  };
}
