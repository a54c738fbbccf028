import type { Budgets } from './budgets.ts';
import type { OutsideEvent, StepResult, TicketEvent } from './events.ts';
import type { Holding } from './inbox.ts';
import type { Reply } from './receipt.ts';
import * as words from './reply-templates.ts';
import { approve } from './rules/approval.ts';
import { catchUp } from './rules/catch-up.ts';
import { applyConsequences } from './rules/consequences.ts';
import { checked, inspected, mergeConsidered, published } from './rules/delivery.ts';
import { putOnHold, say, subscribe, tellWorker, type TicketDraft } from './rules/draft.ts';
import { assignmentEnded, closeAssignment, end, reopen } from './rules/end.ts';
import { followResolutions, takeRerunFailure } from './rules/forge-tools.ts';
import { hostEvent, loseJobs } from './rules/host.ts';
import { requirePlan, requirePlanByPolicy } from './rules/planning.ts';
import { isStepResult, eventRefusal } from './rules/refusals.ts';
import { onPolicyChange, onTrigger, personSpoke } from './rules/triggers.ts';
import { duringTurn, endTurn, fail } from './rules/turns.ts';
import type { Ticket } from './ticket.ts';

export interface Reduction {
  readonly ticket: Ticket;
  readonly replies: readonly Reply[];
  readonly holdings: readonly Holding[];
  /** Why the event was not taken. The ticket is then unchanged. */
  readonly refusal?: string;
}

/** Every change to a ticket is one call of this. */
export function reduceTicket(ticket: Ticket, event: TicketEvent, now: number, budgets: Budgets): Reduction {
  const refusal = eventRefusal(ticket, event);
  if (refusal !== undefined) return { ticket, replies: [], holdings: [], refusal };
  const draft: TicketDraft = { ticket: { ...ticket }, now, budgets, replies: [], holdings: [] };
  take(draft, event);
  followResolutions(draft, event);
  applyConsequences(draft);
  // Whatever follows from a forgotten past was said at the time.
  const replies = event.kind === 'caughtUp' ? [] : draft.replies;
  return { ticket: draft.ticket, replies, holdings: draft.holdings };
}

function take(draft: TicketDraft, event: TicketEvent): void {
  if (isStepResult(event)) return afterStep(draft, event);
  switch (event.kind) {
    case 'heard':
    case 'extended':
    case 'stop':
    case 'retry':
    case 'approved':
    case 'planRequired':
    case 'policyChanged':
    case 'revoked':
    case 'reclaimed':
    case 'caughtUp':
      return fromOutside(draft, event);
    case 'slotGranted':
    case 'slotYielded':
    case 'runnerLost':
    case 'claimed':
    case 'jobStarted':
    case 'jobEnded':
    case 'interrupted':
    case 'spent':
    case 'dailyCapReached':
    case 'dailyCapLifted':
    case 'ticketCapReached':
    case 'batchBudgetReached':
    case 'modelAwaited':
    case 'modelWaitEnded':
    case 'repositoryLost':
    case 'repositoryBack':
    case 'baseChanged':
    case 'actionFailed':
    case 'branchNamed':
    case 'fileFaulty':
    case 'timePassed':
    case 'unpaused':
      return hostEvent(draft, event);
    case 'reported':
      if (event.report.state === 'ready') draft.ticket.handedIn = event.report.commit;
      return duringTurn(draft, event);
    default:
      return duringTurn(draft, event);
  }
}

function fromOutside(draft: TicketDraft, event: OutsideEvent): void {
  const { ticket } = draft;
  switch (event.kind) {
    case 'heard':
      return takeRerunFailure(draft, event) ? undefined : onTrigger(draft, event);
    case 'extended':
      if (ticket.outcome) reopen(draft);
      ticket.requester = event.by;
      ticket.strength = 'explicit';
      ticket.asker = event.to;
      ticket.owesAnswer = true;
      subscribe(draft, event.to.thread);
      personSpoke(draft);
      if (event.planFirst || ticket.needsPlan) requirePlan(draft);
      if (event.firing) ticket.firing = event.firing;
      tellWorker(draft, { kind: 'extended', ...(event.firing && { isFiring: true }) });
      return say(draft, 'acknowledgement', words.acknowledgement(ticket, event.acknowledgement));
    case 'stop': {
      const { by, to = ticket.origin, at, trigger, unread, silent } = event;
      ticket.stop = { by, to, at, trigger, unread, silent };
      return end(draft, 'stopped');
    }
    case 'retry':
      ticket.awaitsModel = false;
      personSpoke(draft);
      tellWorker(draft, { kind: 'retry', by: event.by, text: event.text });
      return closeAssignment(draft);
    case 'approved':
      return approve(draft, event);
    case 'planRequired':
      return requirePlanByPolicy(draft);
    case 'policyChanged':
      return onPolicyChange(draft, event.changes);
    case 'reclaimed':
      ticket.stop = null;
      ticket.outcome = null;
      return tellWorker(draft, { kind: ticket.turns > 0 ? 'interrupted' : 'start' });
    case 'caughtUp':
      return catchUp(draft, event);
    case 'revoked':
      ticket.revoked = true;
      return;
  }
}

function afterStep(draft: TicketDraft, event: StepResult): void {
  const { ticket } = draft;
  const { delivery } = ticket;
  ticket.epoch += 1;
  switch (event.kind) {
    case 'prepared':
      ticket.prepared = event.result.passed;
      if (!ticket.prepared) putOnHold(draft, { state: 'failed', reason: words.prepareFailed(event.result) });
      return;
    case 'turnEnded':
      return endTurn(draft, event.result);
    case 'inspected':
      if (delivery) inspected(draft, delivery, event.verdict);
      return;
    case 'checked':
      if (delivery) checked(draft, delivery, event.command, event.result);
      return;
    case 'checkSkipped':
      if (delivery) ticket.delivery = { ...delivery, next: 'publish' };
      return;
    case 'published':
      if (delivery) published(draft, delivery, event.landing);
      return;
    case 'mergeConsidered':
      return mergeConsidered(draft, event.asked, event.refusal);
    case 'jobsKilled':
      return loseJobs(draft, 'overdue', event.jobs);
    case 'assignmentEnded':
      return assignmentEnded(draft);
    case 'runnerFailed':
      return fail(draft, words.runnerFailed(event.move, event.reason), true);
  }
}
