// The models that are down or limiting, and the tickets and Evals that they have failed.
import type { Outage } from '../domain/outage.ts';
import type { Db } from './database.ts';
import type { Tx } from './transaction.ts';

/** Whose model settings: the router's, or one runner's. */
export const routerCaller = 'router';
export const runnerCaller = (runner: string): string => `runner/${runner}`;

export interface StoredOutage extends Outage {
  readonly caller: string;
  /** When a ticket or an Eval was last woken to make the next try. */
  readonly wokenAt: number;
}

/** Oldest first. */
export function allOutages(db: Db): Promise<StoredOutage[]> {
  return db
    .selectFrom('outages')
    .select([
      'caller',
      'since',
      'reason',
      'next_try as nextTry',
      'reset_at as resetAt',
      'woken_at as wokenAt',
    ])
    .orderBy('since')
    .execute();
}

export async function findOutage(db: Db, caller: string): Promise<StoredOutage | undefined> {
  return (await allOutages(db)).find((outage) => outage.caller === caller);
}

export async function storeOutage({ db }: Tx, outage: StoredOutage): Promise<void> {
  const { caller, since, reason, nextTry: next_try, resetAt: reset_at, wokenAt: woken_at } = outage;
  await db.replaceInto('outages').values({ caller, since, reason, next_try, reset_at, woken_at }).execute();
}

export async function removeOutage({ db }: Tx, caller: string): Promise<void> {
  await db.deleteFrom('outages').where('caller', '=', caller).execute();
}

/** It also shows that the answers which others got before say nothing of the model now. */
export async function storeFault({ db, now }: Tx, caller: string, account: string): Promise<void> {
  await db
    .updateTable('model_faults')
    .set({ others_answered_at: null })
    .where('caller', '=', caller)
    .execute();
  await db.replaceInto('model_faults').values({ account, caller, at: now }).execute();
}

/** It says nothing of a fault that came after the work began: a provider that is down may still finish an answer. */
export async function storeAnswer(
  { db, now }: Tx,
  caller: string,
  account: string,
  beganAt: number,
): Promise<void> {
  await db.deleteFrom('model_faults').where('account', '=', account).execute();
  await db
    .updateTable('model_faults')
    .set({ others_answered_at: now })
    .where('at', '<=', beganAt)
    .where('caller', '=', caller)
    .execute();
}

/** For a ticket in a turn: the turn began no earlier than this. */
export async function slotSince(db: Db, ticket: string): Promise<number> {
  const row = db.selectFrom('tickets').select('slot_since').where('id', '=', ticket);
  return (await row.executeTakeFirstOrThrow()).slot_since;
}

/** When the model last answered another, if it has since it failed this one, and has failed no other since. */
export async function othersAnsweredAt(db: Db, caller: string, account: string): Promise<number | undefined> {
  const fault = db.selectFrom('model_faults').select('others_answered_at').where('account', '=', account);
  return (await fault.where('caller', '=', caller).executeTakeFirst())?.others_answered_at ?? undefined;
}

/** When the model last failed each account. */
export async function faultTimes(db: Db, caller: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('model_faults')
    .select(['account', 'at'])
    .where('caller', '=', caller)
    .execute();
  return new Map(rows.map(({ account, at }) => [account, at]));
}
