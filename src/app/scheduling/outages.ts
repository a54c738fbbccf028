// While a model is down or limiting, its tickets and Evals wait, and take turns at finding out whether it is back.
import { afterFault, mayBeOwnFault, probeTime, quietTime } from '../../domain/outage.ts';
import { owedStep } from '../../domain/plan.ts';
import * as words from '../../domain/reply-templates.ts';
import { audienceAddress } from '../../domain/rules/draft.ts';
import { ownRunner } from '../../domain/slots.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { PassingFault } from '../../domain/usage.ts';
import { apply } from '../../ledger/apply-event.ts';
import { waitingEvals, wakeEval } from '../../ledger/evals.ts';
import { isPaused, readFact, writeFact } from '../../ledger/facts.ts';
import {
  allOutages,
  faultTimes,
  findOutage,
  othersAnsweredAt,
  removeOutage,
  routerCaller,
  runnerCaller,
  slotSince,
  storeAnswer,
  type StoredOutage,
  storeFault,
  storeOutage,
} from '../../ledger/outages.ts';
import { activeTickets, overdueEvals } from '../../ledger/overdue.ts';
import { addReplyOnce } from '../../ledger/receipts.ts';
import { currentTicket, ticketsAwaitingModel } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { evalAccount } from '../../ledger/usage.ts';
import { evalCaller, isRouter, ticketCaller } from './callers.ts';
import { tellSender } from './waiting-evals.ts';

/** An older answer says little of the model now. */
const answerCountsFor = 5 * 60_000;

/** Whether a turn or an Eval may begin. During an outage only the first to ask may, once the next try is due. */
export async function mayCallModel(tx: Tx, caller: string): Promise<boolean> {
  const outage = await findOutage(tx.db, caller);
  if (!outage) return true;
  if (tx.now < outage.nextTry) return false;
  await storeOutage(tx, { ...outage, nextTry: tx.now + probeTime });
  return true;
}

/** Begins or prolongs an outage, unless the model answers others and fails just this account's request. */
export async function noteFault(
  tx: Tx,
  caller: string,
  account: string,
  fault: PassingFault,
): Promise<'outage' | 'own'> {
  const answeredAt = (await othersAnsweredAt(tx.db, caller, account)) ?? -Infinity;
  if (mayBeOwnFault(fault) && tx.now - answeredAt < answerCountsFor) return 'own';
  await storeFault(tx, caller, account);
  const outage = afterFault(await findOutage(tx.db, caller), fault, tx.now, tx.budgets.retryDelay);
  await storeOutage(tx, { ...outage, caller, wokenAt: 0 });
  return 'outage';
}

export async function noteAnswer(tx: Tx, caller: string, account: string, beganAt: number): Promise<void> {
  await storeAnswer(tx, caller, account, beganAt);
  await endOutage(tx, caller);
}

export async function noteTicketAnswered(tx: Tx, ticket: Ticket): Promise<void> {
  await noteAnswer(tx, await ticketCaller(tx, ticket), ticket.id, await slotSince(tx.db, ticket.id));
}

/** A stated reset time stands, since an answer before it may be to a request from before the limit. */
export async function endOutage(tx: Tx, caller: string): Promise<void> {
  const outage = await findOutage(tx.db, caller);
  if (!outage || (outage.resetAt ?? 0) > tx.now) return;
  await removeOutage(tx, caller);
  for (const waiter of await findWaiters(tx, caller)) await waiter.wake();
}

/** Has the next try made at once, whatever the provider said. */
export async function tryModelNow(tx: Tx, caller: string): Promise<void> {
  const outage = await findOutage(tx.db, caller);
  if (outage) await storeOutage(tx, { ...outage, nextTry: tx.now, resetAt: null, wokenAt: 0 });
}

type ModelInUse = Readonly<Partial<Record<'use' | 'model' | 'baseUrl' | 'login', string>>>;

/** At a start: what the provider of another model said no longer holds. */
export async function noteModelSettings(
  tx: Tx,
  { agent, router }: Readonly<Record<'agent' | 'router', ModelInUse>>,
): Promise<void> {
  await wakeAfterModelChange(tx);
  const models = JSON.stringify([agent, router], ['use', 'model', 'baseUrl', 'login']);
  if ((await readFact(tx.db, 'models')) === models) return;
  await writeFact(tx.db, 'models', models);
  for (const caller of [routerCaller, runnerCaller(ownRunner)]) await tryModelNow(tx, caller);
}

/** A repository's model can change with the settings or its name, and what waited for the former would wait for ever. */
export async function wakeAfterModelChange(tx: Tx): Promise<void> {
  for (const ticket of await ticketsAwaitingModel(tx.db)) {
    const isDown = await findOutage(tx.db, await ticketCaller(tx, ticket));
    if (!isDown) await apply(tx, ticket.id, undefined, { kind: 'modelWaitEnded' });
  }
  for (const row of await waitingEvals(tx.db, 'model'))
    if (!(await findOutage(tx.db, await evalCaller(tx, row.id)))) await wakeEval(tx, row);
}

/** For the sweep: wakes one ticket or Eval for each try that is due. */
export async function reviewOutages(tx: Tx): Promise<void> {
  for (const outage of await allOutages(tx.db)) {
    if (await isPaused(tx.db)) return;
    const waiters = await findWaiters(tx, outage.caller);
    if (Math.max(tx.now, outage.resetAt ?? 0) - outage.since >= quietTime) {
      const news = `outage/${outage.caller}/${outage.since}`;
      for (const waiter of waiters) await waiter.tell(news, words.modelAwaited(outage.resetAt));
    }
    if (tx.now >= Math.max(outage.nextTry, outage.wokenAt + probeTime)) await probe(tx, outage, waiters);
  }
}

/** The one that failed longest ago goes, or one that has not failed yet, so no single bad request is all that is tried. */
async function probe(tx: Tx, outage: StoredOutage, waiters: readonly Waiter[]): Promise<void> {
  const failedAt = await faultTimes(tx.db, outage.caller);
  const [next] = waiters.toSorted((a, b) => (failedAt.get(a.account) ?? 0) - (failedAt.get(b.account) ?? 0));
  if (!next && !(await isBeingTried(tx, outage.caller, failedAt))) return removeOutage(tx, outage.caller);
  await storeOutage(tx, { ...outage, wokenAt: tx.now });
  await next?.wake();
}

/** A try can take minutes to fail. Were the outage forgotten meanwhile, it would never grow old enough to be told of. */
async function isBeingTried(tx: Tx, caller: string, failedAt: ReadonlyMap<string, number>): Promise<boolean> {
  if (isRouter(caller)) return (await overdueEvals(tx.db, tx.now)).length > 0;
  for (const id of await activeTickets(tx.db)) {
    if (failedAt.has(id) && owedStep(await currentTicket(tx, id)) === 'turn') return true;
  }
  return false;
}

interface Waiter {
  readonly account: string;
  wake(): Promise<unknown>;
  tell(news: string, text: string): Promise<void>;
}

async function findWaiters(tx: Tx, caller: string): Promise<Waiter[]> {
  async function its<Item>(all: readonly Item[], callerOf: (item: Item) => Promise<string>): Promise<Item[]> {
    const own: Item[] = [];
    for (const item of all) if ((await callerOf(item)) === caller) own.push(item);
    return own;
  }
  if (isRouter(caller)) {
    const evals = await its(await waitingEvals(tx.db, 'model'), ({ id }) => evalCaller(tx, id));
    return evals.map((row) => ({
      account: evalAccount(row.id),
      wake: () => wakeEval(tx, row),
      tell: (news, text) => tellSender(tx, row, news, text),
    }));
  }
  const tickets = await its(await ticketsAwaitingModel(tx.db), (ticket) => ticketCaller(tx, ticket));
  return tickets.map((ticket) => ({
    account: ticket.id,
    wake: () => apply(tx, ticket.id, undefined, { kind: 'modelWaitEnded' }),
    async tell(news, text) {
      if (ticket.owesAnswer)
        await addReplyOnce(tx, news, { kind: 'answer', to: audienceAddress(ticket), text }, ticket.id);
    },
  }));
}
