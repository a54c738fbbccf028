// Records what the model costs, and holds work to the caps.
import { batchesShareReached } from '../../domain/batch-words.ts';
import { dailyCapNews, writtenCapOver } from '../../domain/budgets.ts';
import * as words from '../../domain/reply-templates.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { isoTime } from '../../domain/time.ts';
import type { Cap, ModelRequest } from '../../domain/usage.ts';
import { withdrawMember } from '../../ledger/advance-batches.ts';
import { apply } from '../../ledger/apply-event.ts';
import { findBatchWork, memberWith } from '../../ledger/batch-members.ts';
import { pauseBatch, readBatch } from '../../ledger/batches.ts';
import { budgetsFor, hasOverrides } from '../../ledger/budgets.ts';
import {
  endOfDay,
  reachedBatchCap,
  type ReachedCap,
  reachedCap,
  restartTicketCap,
  type Totals,
} from '../../ledger/caps.ts';
import { type EvalRow, readEval, waitingEvals, wakeEval } from '../../ledger/evals.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { activeTickets } from '../../ledger/overdue.ts';
import { clearProblem, type Problem, raiseProblem, replaceProblems } from '../../ledger/problems.ts';
import { findRepository } from '../../ledger/repositories.ts';
import { currentTicket, findTicket, repositoryOfTicket, ticketsAtDailyCap } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { evalAccount, forgottenAccount, repositoriesSpendingOn, storeRequest } from '../../ledger/usage.ts';
import { parkEval, tellSender } from './waiting-evals.ts';

/** Gives the cap that forbids another request. It takes no transaction, so it never waits for the disk. */
export async function admitRequest({ db, options }: Ledger, ticket: string): Promise<Cap | undefined> {
  const repository = hasOverrides(options) ? await repositoryOfTicket(db, ticket) : undefined;
  return (await capOverTicket({ ...options, db, now: Date.now() }, ticket, repository))?.cap;
}

/** The same for a request of the router's. */
export async function admitEvalRequest({ db, options }: Ledger, evalId: number): Promise<Cap | undefined> {
  const { repository, trigger } = await readEval(db, evalId);
  const totals = { ...options, db, now: Date.now() };
  const reached = await reachedCap(totals, '', repository);
  return (reached ?? (await reachedBatchCap(totals, await memberWith(db, 'trigger', trigger))))?.cap;
}

async function capOverTicket(
  from: Totals,
  ticket: string,
  repository?: RepositoryKey,
): Promise<ReachedCap | undefined> {
  return (
    (await reachedCap(from, ticket, repository)) ??
    reachedBatchCap(from, await findBatchWork(from.db, ticket))
  );
}

/** It counts however the turn has ended. Gives the cap that is now reached, at which the caller ends its turn. */
export async function recordTicketRequest(
  tx: Tx,
  ticket: string,
  request: ModelRequest,
): Promise<Cap | undefined> {
  if (!(await findTicket(tx.db, ticket))) {
    // A runner may hold a record from before a restore. It counts for the day, and not for a later ticket of that id.
    await storeRequest(tx, forgottenAccount(ticket), request);
    return undefined;
  }
  const repository = await repositoryOfTicket(tx.db, ticket);
  const batch = (await findBatchWork(tx.db, ticket))?.batch;
  await storeRequest(tx, ticket, request, repository, batch);
  if (batch && request.cost === undefined) await pauseUncountedBatch(tx, batch);
  await noteUncounted(tx, 'agent', repository, request);
  // An estimate is mostly of a request under way, and is soon replaced by less.
  if (!request.estimated) await endTurnsAtDailyCap(tx, repository, ticket);
  return (await capOverTicket(tx, ticket, repository))?.cap;
}

/** Another pause stays, or the operator would lift it unseen. This one then comes with the next request. */
async function pauseUncountedBatch(tx: Tx, id: string): Promise<void> {
  const { isBudgetWritten, pause } = await readBatch(tx.db, id);
  if (isBudgetWritten && !pause) await pauseBatch(tx, id, 'unpriced');
}

/** An Eval's cost is its own, its batch's and the day's, never a ticket's: most Evals open none. */
export async function recordEvalRequest(tx: Tx, evalId: number, request: ModelRequest): Promise<void> {
  const { repository, trigger } = await readEval(tx.db, evalId);
  const member = await memberWith(tx.db, 'trigger', trigger);
  await storeRequest(tx, evalAccount(evalId), request, repository, member?.batch);
  await noteUncounted(tx, 'router', repository, request);
  if (!request.estimated) await endTurnsAtDailyCap(tx, repository);
}

/** What an agent outside the gateway says that a whole run cost. Zero is what it says when it knows no price. */
export function reportedCost(id: string, cost: number | undefined): ModelRequest {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { id, model: '', tokens, estimated: false, ...(cost ? { cost } : {}) };
}

/** A written cap that no cost ever reaches limits nothing, so the operator must hear of it. */
async function noteUncounted(
  tx: Tx,
  role: 'agent' | 'router',
  repository: RepositoryKey | null,
  { cost }: ModelRequest,
): Promise<void> {
  const key = `cost/${role}`;
  const { db } = tx;
  const cap = writtenCapOver(role, await budgetsFor(tx, repository));
  if (cost !== undefined || !cap) return clearProblem(db, key);
  const message =
    `budgets.${cap} is set, but the cost of the ${role}'s last run is unknown, so the cap does not count it. ` +
    'Choose an agent and a model whose cost is known (see docs/agents.md), or set a limit with the provider.';
  await raiseProblem(db, key, { kind: 'costUnreported', message });
}

/** A turn that has reported is left to end by itself, so that its work is delivered. It gets no further request. */
async function endTurnsAtDailyCap(tx: Tx, repository: RepositoryKey | null, except?: string): Promise<void> {
  const reached = await reachedCap(tx, '', repository);
  if (!reached) return;
  await showDailyCaps(tx);
  for (const id of await activeTickets(tx.db)) {
    const { turn, repository: own } = await currentTicket(tx, id);
    const isCovered = (reached.repository ?? own) === own;
    if (isCovered && id !== except && turn?.report === null) await blockTicket(tx, id, reached);
  }
}

/** Blocks a ticket that owes a turn, if a cap is reached. Says whether one is. */
export async function holdTicketAtCap(tx: Tx, id: string): Promise<boolean> {
  const reached = await capOverTicket(tx, id, (await currentTicket(tx, id)).repository);
  if (reached) await blockTicket(tx, id, reached);
  return reached !== undefined;
}

async function blockTicket(tx: Tx, id: string, { cap, spent, limit, batch }: ReachedCap): Promise<void> {
  if (cap === 'batchCost' && batch)
    return void (await apply(tx, id, undefined, { kind: 'batchBudgetReached', batch, limit }));
  if (cap === 'dailyCost')
    return void (await apply(tx, id, undefined, {
      kind: 'dailyCapReached',
      until: endOfDay(tx.now),
      spent,
      limit,
      ...(batch && { isShare: true }),
    }));
  const { refusal } = await apply(tx, id, undefined, { kind: 'ticketCapReached', spent });
  if (refusal === undefined) await restartTicketCap(tx, id);
}

/** Has a pending Eval wait, if the daily cap is reached. Says whether it is. */
export async function holdEvalAtCap(tx: Tx, row: EvalRow): Promise<boolean> {
  if (await holdMemberAtCap(tx, row)) return true;
  const reached = await reachedCap(tx, '', row.repository);
  if (!reached) return false;
  await parkEval(tx, row, 'dailyCost', `It waits. ${words.dailyCapReached(reached)}`);
  const news = dailyCapNews(endOfDay(tx.now), reached.limit);
  await tellSender(tx, row, news, words.evalCapped(reached));
  return true;
}

/** A batch's request waits with the rest of its batch, so that it holds up no other batch's. */
async function holdMemberAtCap(tx: Tx, { trigger }: EvalRow): Promise<boolean> {
  const member = await memberWith(tx.db, 'trigger', trigger);
  const reached = await reachedBatchCap(tx, member);
  if (!member || !reached) return false;
  const reason =
    reached.cap === 'batchCost'
      ? `${member.batch} has reached its budget.`
      : batchesShareReached(reached.spent);
  await withdrawMember(tx, member, 'waiting', reason);
  return true;
}

/** For the sweep: what waits at the daily cap goes on once the day has turned, or the cap was raised. */
export async function reviewDailyCap(tx: Tx): Promise<void> {
  const reached = await showDailyCaps(tx);
  if (reached.some(({ repository }) => !repository)) return;
  const isCapped = (key: RepositoryKey | null): boolean =>
    reached.some(({ repository }) => repository === key);
  for (const id of await ticketsAtDailyCap(tx.db)) {
    const ofBatch = await reachedBatchCap(tx, await findBatchWork(tx.db, id));
    if (ofBatch?.cap !== 'dailyCost' && !isCapped(await repositoryOfTicket(tx.db, id)))
      await apply(tx, id, undefined, { kind: 'dailyCapLifted' });
  }
  for (const row of await waitingEvals(tx.db, 'dailyCost'))
    if (!isCapped(row.repository)) await wakeEval(tx, row);
}

/** Gives those that are reached: the service's, or else each repository's own. Each is a problem. */
async function showDailyCaps(tx: Tx): Promise<ReachedCap[]> {
  const common = await reachedCap(tx);
  const reached = common ? [common] : [];
  for (const key of common || !hasOverrides(tx) ? [] : await repositoriesSpendingOn(tx.db, tx.now)) {
    const own = await reachedCap(tx, '', key);
    if (own) reached.push(own);
  }
  const until = `waits until ${isoTime(endOfDay(tx.now))}, or until you raise the cap.`;
  const problems: Problem[] = [];
  for (const cap of reached) {
    const name = cap.repository && (await findRepository(tx.db, cap.repository))?.name;
    const message = name
      ? `${name}: ${words.dailyCapReached(cap)} Its work ${until}`
      : `${words.dailyCapReached(cap)} Work ${until}`;
    const subject = `${dailyCapNews(endOfDay(tx.now), cap.limit)}/${cap.repository ?? 'all'}`;
    problems.push({ kind: 'dailyCap', message, subject, repository: cap.repository });
  }
  await replaceProblems(tx.db, 'dailyCap', problems);
  return reached;
}
