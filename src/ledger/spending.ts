import { sql } from 'kysely';
import { isoTime } from '../domain/time.ts';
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
