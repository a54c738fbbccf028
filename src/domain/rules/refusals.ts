import { longestPlan } from '../approval-words.ts';
import type { StepResult, TicketEvent, TurnEvent } from '../events.ts';
import { heldInTurn } from '../inbox.ts';
import { owedStep, type StepKind } from '../plan.ts';
import { openPull } from '../pulls.ts';
import { stageOf } from '../stage.ts';
import type { Report, Ticket } from '../ticket.ts';
import { approvalRefusal } from './approval.ts';

const followLimit = 20;
const stale = 'It comes too late: the ticket has moved on.';

const stepWithResult: Record<Exclude<StepResult['kind'], 'runnerFailed'>, StepKind> = {
  prepared: 'prepare',
  turnEnded: 'turn',
  inspected: 'inspect',
  checked: 'check',
  checkSkipped: 'check',
  published: 'publish',
  mergeConsidered: 'merge',
  jobsKilled: 'killJobs',
  assignmentEnded: 'finish',
};

/** Why the ticket does not take this event, in words for whoever sent it. */
export function eventRefusal(ticket: Ticket, event: TicketEvent): string | undefined {
  const ended = ticket.outcome ? `${ticket.id} has ended as ${ticket.outcome}.` : undefined;
  const withdrawn = ticket.stop || ticket.revoked ? `${ticket.id}'s mandate was withdrawn.` : undefined;
  const owes = (epoch: number, step: StepKind): string | undefined =>
    epoch === ticket.epoch && owedStep(ticket) === step ? undefined : stale;

  if (isStepResult(event))
    return owes(event.epoch, event.kind === 'runnerFailed' ? event.move : stepWithResult[event.kind]);
  switch (event.kind) {
    case 'heard':
      if (event.trigger.kind === 'pull') return withdrawn;
      if (event.route !== 'given') return ended;
      return event.trigger.kind === 'message' && event.trigger.sender.kind === 'person'
        ? withdrawn
        : "Only a person's message can be given to a ticket.";
    case 'reclaimed':
      return ticket.stop?.silent ? undefined : stale;
    case 'caughtUp':
      return withdrawn ?? (event.last ? undefined : ended);
    case 'extended':
    case 'revoked':
      return withdrawn;
    case 'stop':
    case 'policyChanged':
    case 'timePassed':
    case 'unpaused':
    case 'jobStarted':
      return ended;
    case 'retry':
      return ended ?? ticket.awaitsRepository ?? retryRefusal(ticket);
    case 'approved':
      return ended ?? approvalRefusal(ticket, event.plan);
    case 'planRequired':
      return ended ?? (ticket.needsPlan || ticket.approvedPlan ? stale : undefined);
    case 'slotGranted':
      return ticket.slot === 'wanted' ? undefined : stale;
    case 'slotYielded':
      return owes(ticket.epoch, 'prepare');
    case 'runnerLost':
      return ticket.runner === event.runner ? undefined : stale;
    case 'claimed':
      return ended ?? owes(event.epoch, event.write);
    case 'dailyCapReached':
      return owes(ticket.epoch, 'turn');
    case 'ticketCapReached':
    case 'batchBudgetReached':
    case 'modelAwaited':
      return ticket.turn ? stale : owes(ticket.epoch, 'turn');
    case 'dailyCapLifted':
      return ticket.hold?.until ? undefined : stale;
    case 'modelWaitEnded':
      return ticket.awaitsModel ? undefined : stale;
    case 'repositoryLost':
      return ended ?? (ticket.awaitsRepository === event.reason ? stale : undefined);
    case 'repositoryBack':
      return ticket.awaitsRepository ? undefined : stale;
    case 'branchNamed':
      return ticket.turns === 0 && !ticket.prepared ? undefined : stale;
    case 'fileFaulty':
      return ticket.turn ? stale : owes(event.epoch, ticket.prepared ? 'turn' : 'prepare');
    case 'baseChanged':
    case 'actionFailed':
    case 'jobEnded':
    case 'spent':
      return undefined;
    case 'interrupted':
      return event.lost === 'runner' || ticket.turn ? undefined : 'No turn was running.';

    case 'turnBegan':
      return ticket.turn ? stale : owes(event.epoch, 'turn');
    default:
      return turnRefusal(ticket, event.epoch) ?? toolRefusal(ticket, event);
  }
}

export function turnRefusal(ticket: Ticket, epoch: number): string | undefined {
  return ticket.turn && ticket.epoch === epoch ? undefined : 'This turn is over. Stop working and end it.';
}

function retryRefusal(ticket: Ticket): string | undefined {
  const stage = stageOf(ticket);
  const why = {
    ended: 'has ended',
    working: 'is working',
    queued: 'is waiting for a free worker',
    question: 'is waiting for an answer to its question',
    approval: 'is waiting for `approve`',
    review: 'is waiting for a review of its pull request',
  };
  if (stage === 'blocked' || stage === 'failed' || stage === 'idle' || ticket.hold) return undefined;
  if (ticket.awaitsModel) return undefined;
  return `${ticket.id} ${why[stage]}. Only a blocked, failed or idle ticket can be retried.`;
}

function toolRefusal(ticket: Ticket, event: TurnEvent): string | undefined {
  const followed = ticket.subscriptions.filter((subscription) => subscription.followed);
  switch (event.kind) {
    case 'reported':
      return reportRefusal(ticket, event.report);
    case 'handedBack':
      if (heldInTurn(ticket).some(({ id }) => id === event.message)) return undefined;
      return "You can hand back only a person's message of this turn, whole and once. Use reply to answer another.";
    case 'reviewed':
      if (ticket.hasReviewed)
        return 'Your review is already posted. Use reply only if something in it was wrong, then report.';
      if (ticket.pulls.some((pull) => pull.thread === ticket.origin.thread)) return undefined;
      return 'You were not asked on a pull request. Use reply or report instead.';
    case 'followed':
      return followed.length < followLimit
        ? undefined
        : `You follow ${followLimit} threads. Unfollow one first.`;
    case 'unfollowed':
      if (followed.some(({ thread }) => thread === event.thread)) return undefined;
      return "You do not follow that thread. The ticket's own threads cannot be unfollowed.";
    default:
      return undefined;
  }
}

function reportRefusal(ticket: Ticket, report: Report): string | undefined {
  if (report.state === 'plan' && report.summary.length > longestPlan)
    return `Nothing was posted: the plan has ${report.summary.length} characters, and a comment takes ${longestPlan}. Shorten it, and report again.`;
  if (report.state === 'dropped' && openPull(ticket)?.openedByTicket) {
    return 'Your pull request is open, and only a person closes it. Use reply to say why they might, then report ready.';
  }
  return undefined;
}

export const isStepResult = (event: TicketEvent): event is StepResult =>
  event.kind === 'runnerFailed' || event.kind in stepWithResult;
