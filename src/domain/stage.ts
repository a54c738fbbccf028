import { openPull } from './pulls.ts';
import type { Ticket } from './ticket.ts';

export type Stage =
  'ended' | 'working' | 'queued' | 'question' | 'approval' | 'blocked' | 'failed' | 'review' | 'idle';

export function stageOf(ticket: Ticket): Stage {
  if (ticket.outcome) return 'ended';
  if (ticket.slot === 'held') return 'working';
  if (ticket.awaitsRepository) return 'blocked';
  if (ticket.slot === 'wanted' || ticket.awaitsModel) return 'queued';
  if (ticket.question !== null) return 'question';
  if (ticket.hold) return ticket.hold.state;
  if (ticket.approval) return 'approval';
  if (ticket.report?.state === 'ready' && openPull(ticket)) return 'review';
  return 'idle';
}

export function needsPerson(stage: Stage): boolean {
  return ['question', 'approval', 'blocked', 'failed', 'review'].includes(stage);
}

/** Why a pull request that Steward added to the forge's merge queue is not merged yet. */
export const waitsInQueue = 'It waits in the merge queue.';

export function isInMergeQueue(ticket: Ticket): boolean {
  return ticket.merge.refusal === waitsInQueue && openPull(ticket) !== undefined;
}

/** The queue would merge it in spite of a stop, a person's message or red CI. */
export function mustLeaveMergeQueue(ticket: Ticket): boolean {
  return isInMergeQueue(ticket) && !ticket.awaitsRepository && stageOf(ticket) !== 'review';
}
