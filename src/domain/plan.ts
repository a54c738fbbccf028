import { steeringInputs, wantsTurn } from './inbox.ts';
import { openPull } from './pulls.ts';
import { isInMergeQueue, mustLeaveMergeQueue, type Stage, stageOf } from './stage.ts';
import type { Assignment, Outcome, Ticket } from './ticket.ts';

export type StepKind =
  'prepare' | 'turn' | 'inspect' | 'check' | 'publish' | 'merge' | 'killJobs' | 'finish' | 'wait';

/** One thing for an assignment to do. Its kind and epoch identify it, and key its activity. */
export interface AssignmentStep {
  readonly kind: StepKind;
  readonly epoch: number;
  /** Null while no runner has anything of the ticket's. */
  readonly runner: string | null;
  /** For a turn: its number in the ticket, and whether a message waits to be steered into it. */
  readonly turn?: { readonly number: number; readonly steer: boolean };
  /** For a check. */
  readonly commit?: string;
  /** The jobs to kill. */
  readonly jobs?: readonly string[];
}

/** What a ticket owes. Its workflows read this and hold no rule of their own. */
export interface Plan {
  readonly stage: Stage;
  readonly outcome: Outcome | null;
  /** The assignment that should be running. */
  readonly assignment: number | null;
  readonly move: AssignmentStep;
  readonly timer: Timer | null;
}

export interface Timer {
  readonly at: number;
  readonly purpose: string;
}

export interface Conditions {
  readonly paused: boolean;
  readonly autoMerge: boolean;
  readonly idleBudget: number;
}

export function planNextSteps(ticket: Ticket, { paused, autoMerge, idleBudget }: Conditions): Plan {
  const { state, number } = currentAssignment(ticket);
  const owed = owedStep(ticket);
  const heldBack = paused && state === 'running' && !ticket.turn;
  const unwanted = owed === 'merge' && !autoMerge && !ticket.claim && !isInMergeQueue(ticket);
  return {
    stage: stageOf(ticket),
    outcome: ticket.outcome,
    assignment: state === 'ended' ? null : number,
    move: detailed(ticket, heldBack || unwanted ? 'wait' : owed),
    timer: paused ? null : nextTimer(ticket, idleBudget),
  };
}

export function currentAssignment(ticket: Ticket): Assignment {
  return ticket.assignments.at(-1) ?? { number: 0, state: 'ended', session: null };
}

export function owedStep(ticket: Ticket): StepKind {
  const { state } = currentAssignment(ticket);
  if (state === 'ended') return 'wait';
  if (mustLeaveMergeQueue(ticket)) return 'merge';
  if (state === 'closing') {
    if (!ticket.claim) return 'finish';
    if (ticket.jobs.length > 0) return 'killJobs';
    return ticket.awaitsRepository ? 'wait' : ticket.claim;
  }
  if (ticket.turn) return 'turn';
  if (ticket.claim && !ticket.awaitsRepository) return ticket.claim;
  if (ticket.jobs.some((job) => job.overdue)) return 'killJobs';
  if (ticket.slot !== 'held') return mergeIsDue(ticket) ? 'merge' : 'wait';
  if (ticket.retryAt !== null) return 'wait';
  if (ticket.delivery) return ticket.delivery.next;
  if (!wantsTurn(ticket)) return 'wait';
  return ticket.prepared ? 'turn' : 'prepare';
}

/** In `review` no held message is unread, since one would have the ticket queued or working. */
function mergeIsDue(ticket: Ticket): boolean {
  const own = openPull(ticket)?.openedByTicket === true;
  return own && stageOf(ticket) === 'review' && ticket.merge.asked > ticket.merge.considered;
}

function detailed(ticket: Ticket, kind: StepKind): AssignmentStep {
  const step = { kind, epoch: ticket.epoch, runner: ticket.runner };
  if (kind === 'check') return { ...step, commit: ticket.delivery?.commit };
  if (kind === 'killJobs') {
    // Jobs that were handed over to a person stay until the assignment ends.
    const all = currentAssignment(ticket).state === 'closing';
    return { ...step, jobs: ticket.jobs.filter((job) => all || job.deadline !== null).map(({ id }) => id) };
  }
  if (kind !== 'turn') return step;
  const number = ticket.turn ? ticket.turns : ticket.turns + 1;
  return { ...step, turn: { number, steer: steeringInputs(ticket).length > 0 } };
}

function nextTimer(ticket: Ticket, idleBudget: number): Timer | null {
  if (ticket.outcome || ticket.turn) return null;
  const candidates = [
    { at: ticket.retryAt, purpose: 'Back off before trying again' },
    { at: ticket.hold?.until, purpose: 'Wait for the daily cap to lift' },
    { at: ticket.idleSince === null ? null : ticket.idleSince + idleBudget, purpose: 'Idle deadline' },
    ...ticket.jobs.map((job) => ({ at: job.overdue ? null : job.deadline, purpose: 'Job deadline' })),
  ];
  const timers = candidates.flatMap(({ at, purpose }) => (typeof at === 'number' ? [{ at, purpose }] : []));
  return timers.sort((a, b) => a.at - b.at)[0] ?? null;
}
