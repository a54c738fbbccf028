import { sql } from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Cap } from '../domain/usage.ts';
import { budgetsFor, type BudgetsInForce } from './budgets.ts';
import type { Tx } from './transaction.ts';
import { dayAccount, roundCost } from './usage.ts';

const day = 24 * 60 * 60 * 1000;

export interface ReachedCap {
  readonly cap: Cap;
  /** US dollars: the day's so far, or the ticket's in all. */
  readonly spent: number;
  readonly limit: number;
  /** Set if it is this repository's own daily cap, and the others go on. */
  readonly repository?: RepositoryKey;
}

/** The daily cap lifts at midnight UTC. */
export const endOfDay = (now: number): number => (Math.floor(now / day) + 1) * day;

/**
 * One look-up of the totals, since each model request waits for it. Without a ticket, only the day's caps apply: the
 * service's, over all work, and that of the repository, over its own.
 */
export async function reachedCap(
  from: BudgetsInForce & Pick<Tx, 'db' | 'now'>,
  ticket = '',
  repository?: RepositoryKey | null,
): Promise<ReachedCap | undefined> {
  const { db, now } = from;
  const { ticketCost = Infinity, dailyCost: ownLimit = Infinity } = await budgetsFor(from, repository);
  const [today, ownToday] = [dayAccount(now), repository ? dayAccount(now, repository) : ''];
  const { rows } = await sql<{ account: string; cost: number; cost_at_cap: number }>`
    select account, cost, cost_at_cap from usage where account in (${today}, ${ownToday}, ${ticket})`.execute(
    db,
  );
  const own = rows.find(({ account }) => account === ticket);
  // The ticket's own comes first: it needs a person, who can then answer before the day ends.
  if (own && roundCost(own.cost - own.cost_at_cap) >= ticketCost)
    return { cap: 'ticketCost', spent: roundCost(own.cost), limit: ticketCost };
  const spentOn = (name: string): number =>
    roundCost(rows.find(({ account }) => account === name)?.cost ?? 0);
  const { dailyCost: limit = Infinity } = from.budgets;
  if (spentOn(today) >= limit) return { cap: 'dailyCost', spent: spentOn(today), limit };
  if (!repository || spentOn(ownToday) < ownLimit) return undefined;
  return { cap: 'dailyCost', spent: spentOn(ownToday), limit: ownLimit, repository };
}

/** For a ticket that its cap has blocked. Only a person can have it go on, and it may then spend as much again. */
export async function restartTicketCap({ db }: Tx, ticket: string): Promise<void> {
  await db
    .updateTable('usage')
    .set({ cost_at_cap: sql`cost` })
    .where('account', '=', ticket)
    .execute();
}
