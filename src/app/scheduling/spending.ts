// Records what the model costs, and holds work to the caps.
import { dailyCapNews, writtenCapOver } from '../../domain/budgets.ts';
import * as words from '../../domain/reply-templates.ts';
import { isoTime } from '../../domain/time.ts';
import type { Cap, ModelRequest } from '../../domain/usage.ts';
import { apply } from '../../ledger/apply-event.ts';
import { endOfDay, type ReachedCap, reachedCap, restartTicketCap } from '../../ledger/caps.ts';
import { type EvalRow, waitingEvals, wakeEval } from '../../ledger/evals.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { activeTickets } from '../../ledger/overdue.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import { currentTicket, ticketsAtDailyCap } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { evalAccount, storeRequest } from '../../ledger/usage.ts';
import { parkEval, tellSender } from './waiting-evals.ts';

/** Gives the cap that forbids another request. It takes no transaction, so it never waits for the disk. */
export async function admitRequest({ db, options }: Ledger, ticket?: string): Promise<Cap | undefined> {
  return (await reachedCap({ db, now: Date.now(), budgets: options.budgets }, ticket))?.cap;
}

/** It counts however the turn has ended. Gives the cap that is now reached, at which the caller ends its turn. */
export async function recordTicketRequest(
  tx: Tx,
  ticket: string,
  request: ModelRequest,
): Promise<Cap | undefined> {
  await storeRequest(tx, ticket, request);
  await noteUncounted(tx, 'agent', request);
  // An estimate is mostly of a request under way, and is soon replaced by less.
  if (!request.estimated) await endTurnsAtDailyCap(tx, ticket);
  return (await reachedCap(tx, ticket))?.cap;
}

/** An Eval's cost is its own and the day's, never a ticket's: most Evals open none. */
export async function recordEvalRequest(tx: Tx, evalId: number, request: ModelRequest): Promise<void> {
  await storeRequest(tx, evalAccount(evalId), request);
  await noteUncounted(tx, 'router', request);
  if (!request.estimated) await endTurnsAtDailyCap(tx);
}

/** What an agent outside the gateway says that a whole run cost. Zero is what it says when it knows no price. */
export function reportedCost(id: string, cost: number | undefined): ModelRequest {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { id, model: '', tokens, estimated: false, ...(cost ? { cost } : {}) };
}

/** A written cap that no cost ever reaches limits nothing, so the operator must hear of it. */
async function noteUncounted(
  { db, budgets }: Tx,
  role: 'agent' | 'router',
  { cost }: ModelRequest,
): Promise<void> {
  const key = `cost/${role}`;
  const cap = writtenCapOver(role, budgets);
  if (cost !== undefined || !cap) return clearProblem(db, key);
  const message =
    `budgets.${cap} is set, but the cost of the ${role}'s last run is unknown, so the cap does not count it. ` +
    'Choose an agent and a model whose cost is known (see docs/agents.md), or set a limit with the provider.';
  await raiseProblem(db, key, { kind: 'costUnreported', message });
}

/** A turn that has reported is left to end by itself, so that its work is delivered. It gets no further request. */
async function endTurnsAtDailyCap(tx: Tx, except?: string): Promise<void> {
  const reached = await reachedCap(tx);
  if (!reached) return;
  await showDailyCap(tx, reached);
  for (const id of await activeTickets(tx.db)) {
    const { turn } = await currentTicket(tx, id);
    if (id !== except && turn?.report === null) await blockTicket(tx, id, reached);
  }
}

/** Blocks a ticket that owes a turn, if a cap is reached. Says whether one is. */
export async function holdTicketAtCap(tx: Tx, id: string): Promise<boolean> {
  const reached = await reachedCap(tx, id);
  if (reached) await blockTicket(tx, id, reached);
  return reached !== undefined;
}

async function blockTicket(tx: Tx, id: string, { cap, spent }: ReachedCap): Promise<void> {
  if (cap === 'dailyCost')
    return void (await apply(tx, id, undefined, { kind: 'dailyCapReached', until: endOfDay(tx.now), spent }));
  const { refusal } = await apply(tx, id, undefined, { kind: 'ticketCapReached', spent });
  if (refusal === undefined) await restartTicketCap(tx, id);
}

/** Has a pending Eval wait, if the daily cap is reached. Says whether it is. */
export async function holdEvalAtCap(tx: Tx, row: EvalRow): Promise<boolean> {
  const reached = await reachedCap(tx);
  if (!reached) return false;
  await parkEval(tx, row, 'dailyCost', `It waits. ${words.dailyCapReached(reached.spent, tx.budgets)}`);
  const news = dailyCapNews(endOfDay(tx.now), tx.budgets);
  await tellSender(tx, row, news, words.evalCapped(reached.spent, tx.budgets));
  return true;
}

/** For the sweep: what waits at the daily cap goes on once the day has turned, or the cap was raised. */
export async function reviewDailyCap(tx: Tx): Promise<void> {
  const reached = await reachedCap(tx);
  if (reached) return showDailyCap(tx, reached);
  await clearProblem(tx.db, 'dailyCap');
  for (const id of await ticketsAtDailyCap(tx.db)) await apply(tx, id, undefined, { kind: 'dailyCapLifted' });
  for (const row of await waitingEvals(tx.db, 'dailyCost')) await wakeEval(tx, row);
}

function showDailyCap({ db, now, budgets }: Tx, { spent }: ReachedCap): Promise<void> {
  const message = `${words.dailyCapReached(spent, budgets)} Work waits until ${isoTime(endOfDay(now))}, or until you raise the cap.`;
  return raiseProblem(db, 'dailyCap', { kind: 'dailyCap', message });
}
