import { operatorBy } from '../../domain/audit.ts';
import type { StepResult } from '../../domain/events.ts';
import { type AssignmentStep, type Plan, planNextSteps } from '../../domain/plan.ts';
import type { Notice } from '../../domain/signal.ts';
import { ticketStatus, type TicketStatus } from '../../domain/ticket-status.ts';
import { apply, wasApplied } from '../../ledger/apply-event.ts';
import { recordAct } from '../../ledger/audit.ts';
import { readConditions } from '../../ledger/facts.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { clearProblem, stepProblemKey } from '../../ledger/problems.ts';
import { findRepository } from '../../ledger/repositories.ts';
import {
  currentTicket,
  findTicket,
  markSeen,
  planFor,
  readTicket,
  readRequestUrl,
} from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { stopTicket } from '../commands/stop-ticket.ts';
import type { AppContext } from '../context.ts';
import { Unrecoverable } from '../failures.ts';
import { type Story, storyAfter, storyRow } from '../queries/story.ts';
import { applyTurnEnd } from '../scheduling/turn-gate.ts';
import { replayNewThreads } from '../triage/offer-trigger.ts';
import { warmUpAfter } from './warm-up.ts';

/** A signal, as a ticket's workflow got it. */
export interface ReceivedSignal extends Notice {
  readonly name: string;
}

export interface TicketView {
  readonly status: TicketStatus;
  readonly thread: string;
  /** Its name, only where several are served. */
  readonly repository: string | undefined;
  readonly plan: Plan;
  readonly story: Story;
}

/** What a signal does when no one recorded it first, as when it is sent with Temporal's own CLI or UI. */
async function applySignal(
  tx: Tx,
  ticket: string,
  { name, id }: ReceivedSignal,
): Promise<string | undefined> {
  if ((name !== 'retry' && name !== 'stop') || (await wasApplied(tx, ticket, id))) return undefined;
  const by = 'the operator';
  const { refusal } = await (name === 'retry'
    ? apply(tx, ticket, id, { kind: 'retry', by, text: '' })
    : stopTicket(tx, ticket, id, { by }));
  if (refusal === undefined) await recordAct(tx, operatorBy('temporal'), { action: name, ticket });
  return refusal;
}

/** Applies the signals that are not recorded yet, and a timer that has run out. Tells what happened after `told`. */
export function syncTicket(
  { ledger, repositories }: AppContext,
  id: string,
  signals: readonly ReceivedSignal[],
  told: number | null,
): Promise<TicketView> {
  return ledger.transact(async (tx) => {
    if (!(await findTicket(tx.db, id)))
      throw new Unrecoverable(`The ledger has no ticket ${id}. For those that it has, run: steward status`);
    const refusals = new Set<string>();
    for (const signal of signals) {
      const refusal = await applySignal(tx, id, signal);
      if (refusal !== undefined) refusals.add(`Refused ${signal.name}: ${refusal}`);
    }
    const { timer } = await planFor(tx, id);
    if (timer && timer.at <= tx.now) await apply(tx, id, undefined, { kind: 'timePassed' });
    const plan = await planFor(tx, id);
    await markSeen(tx, id, plan);

    const ticket = await currentTicket(tx, id);
    const status = ticketStatus(ticket, await readRequestUrl(tx.db, id));
    const news = await storyAfter(tx.db, id, told, plan.assignment === null ? plan.outcome : null);
    const story = { ...news, rows: [...news.rows, ...[...refusals].map((line) => storyRow(line))] };
    const isOneOfSeveral = repositories.served().length > 1;
    const repository = isOneOfSeveral ? (await findRepository(tx.db, ticket.repository))?.name : undefined;
    return { status, repository, thread: ticket.origin.thread, plan, story };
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
  app: AppContext,
  ticket: string,
  assignment: number,
  result: StepResult | undefined,
): Promise<AssignmentStep | null> {
  const { ledger } = app;
  if (result) await ledger.transact((tx) => recordResult(tx, ticket, result));
  const next = await nextStep(ledger, ticket, assignment);
  if (result && (next === null || next.kind === 'wait')) void warmUpAfter(app, ticket);
  return next;
}

async function nextStep(
  { db, options }: Ledger,
  ticket: string,
  assignment: number,
): Promise<AssignmentStep | null> {
  const current = await readTicket(db, ticket);
  const plan = planNextSteps(current, await readConditions({ ...options, db }, current.repository));
  return plan.assignment === assignment ? plan.move : null;
}

/** A result that is recorded again finds its epoch past, and is refused. */
async function recordResult(tx: Tx, id: string, result: StepResult): Promise<void> {
  const before = await currentTicket(tx, id);
  const { ticket, refusal } =
    result.kind === 'turnEnded' ? await applyTurnEnd(tx, id, result) : await apply(tx, id, undefined, result);
  if (refusal !== undefined) return;
  await clearProblem(tx.db, stepProblemKey(id));
  // People and CI can be quicker on a new pull request than the record of its opening.
  await replayNewThreads(tx, before, ticket);
}
