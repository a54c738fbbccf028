import { openPull } from './pulls.ts';
import { stageOf } from './stage.ts';
import type { Ticket } from './ticket.ts';

/** Why a pull request that Steward added to the forge's merge queue is not merged yet. */
export const waitsInQueue = 'It waits in the merge queue.';

export function isInMergeQueue(ticket: Ticket): boolean {
  return ticket.merge.refusal === waitsInQueue && openPull(ticket) !== undefined;
}

/** The queue would merge it in spite of a stop, a person's message or red CI. */
export function mustLeaveMergeQueue(ticket: Ticket): boolean {
  return isInMergeQueue(ticket) && stageOf(ticket) !== 'review';
}
