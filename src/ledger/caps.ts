import { sql } from 'kysely';
import { batchesShareOfDay } from '../domain/batch.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Cap } from '../domain/usage.ts';
import { readBatch } from './batches.ts';
import { budgetsFor, type BudgetsInForce } from './budgets.ts';
import type { Tx } from './transaction.ts';
import { batchAccount, dayAccount, roundCost, readAccountUsage } from './usage.ts';

const day = 24 * 60 * 60 * 1000;

export interface ReachedCap {
  readonly cap: Cap;
  /** US dollars: the day's so far, or the ticket's in all. */
  readonly spent: number;
  readonly limit: number;
  /** Set if it is this repository's own daily cap, and the others go on. */
  readonly repository?: RepositoryKey;
  /** Set if it is this batch's budget, or the batches' share of a daily cap. Other work goes on. */
  readonly batch?: string;
}

export type Totals = BudgetsInForce & Pick<Tx, 'db' | 'now'>;

/** A ticket or an Eval of a batch. */
export interface BatchWork {
  readonly batch: string;
  readonly repository: RepositoryKey;
  /** A person has woken it, so it may use all of the day's caps. */
  readonly byPerson?: boolean;
}

/** The daily cap lifts at midnight UTC. */
export const endOfDay = (now: number): number => (Math.floor(now / day) + 1) * day;

/**
 * One look-up of the totals, since each model request waits for it. Without a ticket, only the day's caps apply: the
 * service's, over all work, and that of the repository, over its own.
 */
export async function reachedCap(
  from: Totals,
  ticket = '',
  repository?: RepositoryKey | null,
  share = 1,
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
  if (spentOn(today) >= limit * share) return { cap: 'dailyCost', spent: spentOn(today), limit };
  if (!repository || spentOn(ownToday) < ownLimit * share) return undefined;
  return { cap: 'dailyCost', spent: spentOn(ownToday), limit: ownLimit, repository };
}

/** The same for the part of the daily caps that batches may use. */
export function reachedShareOfDay(from: Totals, repository?: RepositoryKey): Promise<ReachedCap | undefined> {
  return reachedCap(from, '', repository, batchesShareOfDay);
}

export async function reachedBatchCap(
  from: Totals,
  work: BatchWork | undefined,
): Promise<ReachedCap | undefined> {
  if (!work) return undefined;
  const { batch, repository, byPerson } = work;
  const { budget: limit, state } = await readBatch(from.db, batch);
  // Only a person resumes a ticket of a stopped batch, whose budget nothing can raise.
  if (state === 'stopped') return undefined;
  const spent = (await readAccountUsage(from.db, batchAccount(batch))).cost ?? 0;
  if (spent >= limit) return { cap: 'batchCost', spent, limit, batch };
  const share = byPerson ? undefined : await reachedShareOfDay(from, repository);
  return share && { ...share, batch };
}

/** For a ticket that its cap has blocked. Only a person can have it go on, and it may then spend as much again. */
export async function restartTicketCap({ db }: Tx, ticket: string): Promise<void> {
  await db
    .updateTable('usage')
    .set({ cost_at_cap: sql`cost` })
    .where('account', '=', ticket)
    .execute();
}
