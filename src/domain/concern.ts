import { approvalSubject } from './approval.ts';
import { openPull } from './pulls.ts';
import type { RepositoryKey } from './repository.ts';
import { stageOf } from './stage.ts';
import type { Ticket } from './ticket.ts';

/** In the order in which a message lists them. */
export const concernTopics = ['problem', 'approval', 'question', 'blocked', 'failed', 'review'] as const;
export type ConcernTopic = (typeof concernTopics)[number];

/** Something that needs a person, for as long as it does. It is stored as JSON. */
export type Concern = TicketConcern | ProblemConcern;

interface ConcernBase {
  /** The same for as long as it lasts, whatever its text says. */
  readonly key: string;
  readonly text: string;
  readonly repository?: RepositoryKey | undefined;
  /** It is of one piece of work, so one from before a receiver was set up is history. */
  readonly isOfWork: boolean;
}

export interface TicketConcern extends ConcernBase, Pick<TicketWait, 'topic' | 'isBusy' | 'isShared'> {
  readonly ticket: string;
  readonly title: string;
  /** Of the request. */
  readonly url: string;
  /** The chat in which it was asked for, if it was. */
  readonly chat?: string | undefined;
}

export interface ProblemConcern extends ConcernBase {
  readonly topic: 'problem';
  readonly kind: string;
}

export interface TicketWait {
  readonly topic: Exclude<ConcernTopic, 'problem'>;
  readonly text: string;
  /** It is at work on something else, and may come back to this wait. */
  readonly isBusy: boolean;
  /** Its cause is one of the service's problems, such as the daily cap, which stands for all that it blocks. */
  readonly isShared: boolean;
}

/** What a ticket needs a person for. A turn that CI wakes it for does not end that. */
export function ticketWait(ticket: Ticket): TicketWait | undefined {
  const topic = stageOf({ ...ticket, slot: 'none', awaitsModel: false });
  const { approval, hold, awaitsRepository } = ticket;
  const state = { isBusy: stageOf(ticket) !== topic, isShared: false };
  switch (topic) {
    case 'question':
      return { ...state, topic, text: ticket.question ?? '' };
    case 'approval':
      if (!approval || (approval.subject === 'size' && approval.isGiven)) return undefined;
      return { ...state, topic, text: approvalSubject(approval) };
    case 'blocked':
    case 'failed': {
      const isShared =
        awaitsRepository !== undefined || hold?.until !== undefined || hold?.isOfBatch === true;
      return { ...state, topic, text: awaitsRepository ?? hold?.reason ?? '', isShared };
    }
    case 'review':
      return { ...state, topic, text: openPull(ticket)?.url ?? '' };
    case 'ended':
    case 'working':
    case 'queued':
    case 'idle':
      return undefined;
  }
}
