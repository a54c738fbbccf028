import { sql } from 'kysely';
import { isoTime } from '../domain/time.ts';
import { clearProblem, raiseProblem } from './problems.ts';
import type { Tx } from './transaction.ts';

const day = 24 * 60 * 60 * 1000;
const dayOf = (time: number): string => isoTime(time).slice(0, 10);

export async function addSpending({ db, now }: Tx, cost: number | undefined): Promise<void> {
  if (!cost) return;
  await db
    .insertInto('spending')
    .values({ day: dayOf(now), cost })
    .onConflict((conflict) => conflict.doUpdateSet({ cost: sql`cost + ${cost}` }))
    .execute();
}

/** When the daily cap lifts, which is at midnight UTC, or nothing if it has not been reached. */
export async function cappedUntil({ db, now, budgets }: Tx): Promise<number | undefined> {
  if (budgets.dailyCost === undefined) return undefined;
  const today = await db
    .selectFrom('spending')
    .select('cost')
    .where('day', '=', dayOf(now))
    .executeTakeFirst();
  return (today?.cost ?? 0) >= budgets.dailyCost ? (Math.floor(now / day) + 1) * day : undefined;
}

/** A cap that no cost ever reaches limits nothing, so the operator must hear of it. */
export async function noteCostReport(
  { db, budgets }: Tx,
  role: 'agent' | 'router',
  cost: number | undefined,
): Promise<void> {
  const key = `cost/${role}`;
  const cap = budgets.dailyCost ?? (role === 'agent' ? budgets.ticketCost : undefined);
  if (cost || cap === undefined) return clearProblem(db, key);
  const message =
    `A cost cap is set, but the ${role} reported no cost for its last run, so the cap does not count it. ` +
    'Choose an agent and a model that report cost (see docs/agents.md), or set a limit with the provider.';
  await raiseProblem(db, key, { kind: 'costUnreported', message });
}
