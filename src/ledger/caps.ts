import { sql } from 'kysely';
import type { Cap } from '../domain/usage.ts';
import type { Tx } from './transaction.ts';
import { dayAccount, roundCost } from './usage.ts';

const day = 24 * 60 * 60 * 1000;

export interface ReachedCap {
  readonly cap: Cap;
  /** US dollars: the day's so far, or the ticket's in all. */
  readonly spent: number;
}

/** The daily cap lifts at midnight UTC. */
export const endOfDay = (now: number): number => (Math.floor(now / day) + 1) * day;

/** One look-up of two totals, since each model request waits for it. Without a ticket, only the day's cap applies. */
export async function reachedCap(
  { db, now, budgets: { ticketCost = Infinity, dailyCost = Infinity } }: Pick<Tx, 'db' | 'now' | 'budgets'>,
  ticket = '',
): Promise<ReachedCap | undefined> {
  const today = dayAccount(now);
  const { rows } = await sql<{ account: string; cost: number; cost_at_cap: number }>`
    select account, cost, cost_at_cap from usage where account in (${today}, ${ticket})`.execute(db);
  const own = rows.find(({ account }) => account === ticket);
  // The ticket's own comes first: it needs a person, who can then answer before the day ends.
  if (own && roundCost(own.cost - own.cost_at_cap) >= ticketCost)
    return { cap: 'ticketCost', spent: roundCost(own.cost) };
  const spent = roundCost(rows.find(({ account }) => account === today)?.cost ?? 0);
  return spent >= dailyCost ? { cap: 'dailyCost', spent } : undefined;
}

/** For a ticket that its cap has blocked. Only a person can have it go on, and it may then spend as much again. */
export async function restartTicketCap({ db }: Tx, ticket: string): Promise<void> {
  await db
    .updateTable('usage')
    .set({ cost_at_cap: sql`cost` })
    .where('account', '=', ticket)
    .execute();
}
