import { batchBudgetReached, batchesShareReached } from '../batch-words.ts';
import { dailyCapNews } from '../budgets.ts';
import type { HostEvent } from '../events.ts';
import { owedStep } from '../plan.ts';
import * as words from '../reply-templates.ts';
import { ownRunner } from '../slots.ts';
import { changeBase } from './branch.ts';
import { type TicketDraft, putOnHold, spend, tellWorker } from './draft.ts';
import { closeAssignment } from './end.ts';
import { onActionFailed } from './forge-tools.ts';
import { awaitRepository } from './repository.ts';
import { countInterruption, cutOffTurn } from './turns.ts';

export function hostEvent(draft: TicketDraft, event: HostEvent): void {
  const { ticket, now, budgets } = draft;
  switch (event.kind) {
    case 'slotGranted':
      ticket.slot = 'held';
      ticket.runner = event.runner ?? ownRunner;
      return;
    case 'slotYielded':
      ticket.epoch += 1;
      ticket.slot = 'wanted';
      return;
    case 'runnerLost':
      return runnerLost(draft);
    case 'claimed':
      ticket.claim = event.write;
      return;
    case 'jobStarted': {
      const { job: id, command } = event;
      ticket.jobs = [...ticket.jobs, { id, command, deadline: now + budgets.jobs, overdue: false }];
      return;
    }
    case 'jobEnded': {
      const job = ticket.jobs.find(({ id }) => id === event.job);
      ticket.jobs = ticket.jobs.filter((other) => other !== job);
      if (!job || job.deadline === null || ticket.outcome) return;
      if (job.overdue) return tellWorker(draft, { kind: 'jobsKilled', because: 'overdue' });
      if (event.result)
        tellWorker(draft, { kind: 'jobEnded', job: job.id, command: job.command, result: event.result });
      return;
    }
    case 'interrupted':
      return interrupted(draft, event.lost, event.crashed ?? false);
    case 'spent':
      return;
    case 'dailyCapReached':
      return waitForNextDay(draft, event);
    case 'dailyCapLifted':
      ticket.hold = null;
      return;
    case 'ticketCapReached':
      ticket.epoch += 1;
      return putOnHold(draft, { state: 'blocked', reason: words.ticketCapReached(event.spent, budgets) });
    case 'batchBudgetReached': {
      const reason = batchBudgetReached(event.batch, event.limit);
      ticket.epoch += 1;
      return putOnHold(draft, { state: 'blocked', reason, isOfBatch: true });
    }
    case 'modelAwaited':
      ticket.epoch += 1;
      ticket.awaitsModel = true;
      return;
    case 'modelWaitEnded':
      ticket.awaitsModel = false;
      return;
    case 'repositoryLost':
      return awaitRepository(draft, event.reason);
    case 'repositoryBack':
      ticket.awaitsRepository = undefined;
      return unpaused(draft, event.lostAt);
    case 'actionFailed':
      return onActionFailed(draft, event);
    case 'baseChanged':
      return changeBase(draft, event.base);
    case 'branchNamed':
      ticket.branchStem = event.branch;
      ticket.line = { ...ticket.line, branch: event.branch };
      return;
    case 'fileFaulty':
      ticket.epoch += 1;
      return putOnHold(draft, { state: 'blocked', reason: words.faultyFile(event.fault) });
    case 'timePassed':
      return timePassed(draft);
    case 'unpaused':
      return unpaused(draft, event.pausedAt);
  }
}

/** The new epoch also ends a turn that is running. */
function waitForNextDay(draft: TicketDraft, event: Extract<HostEvent, { kind: 'dailyCapReached' }>): void {
  const { ticket, budgets } = draft;
  const { until, spent = 0, limit = budgets.dailyCost ?? 0, isShare } = event;
  ticket.epoch += 1;
  if (ticket.turn) cutOffTurn(draft);
  const reason = isShare ? batchesShareReached(spent) : words.dailyCapReached({ spent, limit });
  putOnHold(draft, { state: 'blocked', reason, until }, dailyCapNews(until, limit));
}

/** A new epoch has the step issued again at once. A crash uses up no retry. */
function interrupted(draft: TicketDraft, lost: 'workflow' | 'runner', crashed: boolean): void {
  const { ticket } = draft;
  const step = owedStep(ticket);
  const wasRunning = ticket.turn !== null || step === 'prepare' || step === 'check';
  if (wasRunning || step === 'turn') ticket.epoch += 1;
  if (ticket.turn) cutOffTurn(draft);
  if (lost === 'workflow') return;
  loseJobs(draft, 'restart');
  if (!crashed) spend(draft, { interruptions: 0 });
  // A write that has begun must be seen through, whatever it costs.
  else if (wasRunning || (ticket.delivery && !ticket.claim)) countInterruption(draft);
}

/** The ticket moves on in a new assignment, wherever it next gets a slot. */
function runnerLost(draft: TicketDraft): void {
  const { ticket } = draft;
  const cutOff = ticket.turn !== null || (ticket.delivery !== null && ticket.claim === null);
  if (cutOff) tellWorker(draft, { kind: 'interrupted' });
  loseJobs(draft, 'restart');
  closeAssignment(draft);
  ticket.epoch += 1;
  ticket.slot = 'none';
  ticket.awaitsModel = false;
  ticket.runner = null;
  ticket.session = null;
}

/** Those that are named, or else all. */
export function loseJobs(draft: TicketDraft, because: 'overdue' | 'restart', ids?: readonly string[]): void {
  const { ticket } = draft;
  const lost = ticket.jobs.filter(({ id }) => ids?.includes(id) ?? true);
  const awaited = lost.some((job) => job.deadline !== null);
  ticket.jobs = ticket.jobs.filter((job) => !lost.includes(job));
  if (awaited && !ticket.outcome) tellWorker(draft, { kind: 'jobsKilled', because });
}

function timePassed(draft: TicketDraft): void {
  const { ticket, now, budgets } = draft;
  const reached = (time: number | null | undefined): boolean => typeof time === 'number' && time <= now;
  if (reached(ticket.retryAt)) ticket.retryAt = null;
  if (reached(ticket.hold?.until)) ticket.hold = null;
  ticket.jobs = ticket.jobs.map((job) => ({ ...job, overdue: reached(job.deadline) }));
  if (ticket.idleSince !== null && reached(ticket.idleSince + budgets.idle)) {
    putOnHold(draft, { state: 'blocked', reason: words.wentIdle(ticket, budgets) });
  }
}

/** Deadlines do not run while Steward is paused: each clock gets back the time that it ran during the pause. */
function unpaused({ ticket, now, budgets }: TicketDraft, pausedAt: number): void {
  const shifted = (start: number): number => start + now - Math.max(start, pausedAt);
  if (ticket.idleSince !== null) ticket.idleSince = shifted(ticket.idleSince);
  ticket.jobs = ticket.jobs.map((job) =>
    job.deadline === null ? job : { ...job, deadline: shifted(job.deadline - budgets.jobs) + budgets.jobs },
  );
}
