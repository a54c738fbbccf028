import type { StepResult } from '../../domain/events.ts';
import { type AssignmentStep, type Plan, planOf } from '../../domain/plan.ts';
import type { Notice, TicketSignal } from '../../domain/signal.ts';
import { apply } from '../../ledger/apply-event.ts';
import { conditionsOf } from '../../ledger/facts.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { clearProblem } from '../../ledger/problems.ts';
import { currentTicket, markSeen, planFor, readTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { stopTicket } from '../commands/stop-ticket.ts';
import type { AppContext } from '../context.ts';
import { replayThreadTo } from '../triage/offer-trigger.ts';

/** A signal, as a ticket's workflow got it. */
export interface ReceivedSignal extends Notice {
  readonly name: TicketSignal;
}

export interface TicketView {
  readonly title: string;
  readonly requester: string;
  readonly thread: string;
  readonly plan: Plan;
}

/** What a signal does when no one recorded it first, as when it is sent with Temporal's own CLI or UI. */
async function applySignal(tx: Tx, ticket: string, { name, id }: ReceivedSignal): Promise<void> {
  const by = 'the operator';
  if (name === 'retry') await apply(tx, ticket, id, { kind: 'retry', by, text: '' });
  if (name === 'stop') await stopTicket(tx, ticket, id, { by });
}

/** Applies the signal unless it is recorded already, and a timer that has run out. */
export function syncTicket(
  { ledger }: AppContext,
  id: string,
  signal: ReceivedSignal | undefined,
): Promise<TicketView> {
  return ledger.transact(async (tx) => {
    if (signal) await applySignal(tx, id, signal);
    const { timer } = await planFor(tx, id);
    if (timer && timer.at <= tx.now) await apply(tx, id, undefined, { kind: 'timePassed' });
    const plan = await planFor(tx, id);
    await markSeen(tx, id, plan);
    const { title, requester, origin } = await currentTicket(tx, id);
    return { title, requester: requester.login, thread: origin.thread, plan };
  });
}

/** A turn that an earlier run of the workflow began is lost with it. Gives what `recordStep` gives. */
export async function takeOverTicket(
  { ledger }: AppContext,
  ticket: string,
  assignment: number,
): Promise<AssignmentStep | null> {
  if ((await nextStep(ledger, ticket, assignment))?.kind === 'turn')
    await ledger.transact((tx) => apply(tx, ticket, undefined, { kind: 'interrupted', lost: 'workflow' }));
  return nextStep(ledger, ticket, assignment);
}

/** Records a step's result, if there is one. Gives the next step, or null once the assignment has ended. */
export async function recordStep(
  { ledger }: AppContext,
  ticket: string,
  assignment: number,
  result: StepResult | undefined,
): Promise<AssignmentStep | null> {
  if (result) await ledger.transact((tx) => recordResult(tx, ticket, result));
  return nextStep(ledger, ticket, assignment);
}

async function nextStep(
  { db, options }: Ledger,
  ticket: string,
  assignment: number,
): Promise<AssignmentStep | null> {
  const plan = planOf(await readTicket(db, ticket), await conditionsOf(db, options.budgets));
  return plan.assignment === assignment ? plan.move : null;
}

/** A result that is recorded again finds its epoch past, and is refused. */
async function recordResult(tx: Tx, id: string, result: StepResult): Promise<void> {
  const before = await currentTicket(tx, id);
  const { ticket, refusal } = await apply(tx, id, undefined, result);
  if (refusal !== undefined) return;
  await clearProblem(tx.db, `delivery/${id}`);
  // People and CI can be quicker on a new pull request than the record of its opening.
  for (const { thread } of ticket.subscriptions) {
    if (!before.subscriptions.some((known) => known.thread === thread))
      await replayThreadTo(tx, id, thread, 0);
  }
}
