import type { TicketEvent } from '../events.ts';
import { oneLine } from '../markdown.ts';
import type { Ticket } from '../ticket.ts';

export interface ChecklistItem {
  readonly text: string;
  readonly state: 'pending' | 'doing' | 'done';
}

/** What a ticket's status tells, and no rule needs. */
export interface TicketProgress {
  /** The agent's own list of steps. */
  readonly checklist?: readonly ChecklistItem[];
  /** The worker's latest word on work that is under way. */
  readonly note?: string;
  /** The worker has reported `ready`, so the checklist says nothing of a later turn. */
  readonly isHandedIn?: boolean;
  /** The newest result of CI, with the names of the jobs that failed. */
  readonly ci?: { readonly commit: string; readonly failed: readonly string[] };
  /** How often a person has stepped in since the request. */
  readonly followUps?: number;
}

/** The most that is taken from an agent. */
export const checklistLimits = { items: 100, characters: 1000 };

export function withChecklist(progress: TicketProgress, items: readonly ChecklistItem[]): TicketProgress {
  const checklist = items
    .slice(0, checklistLimits.items)
    .map(({ text, state }) => ({ text: oneLine(text, 120), state }))
    .filter(({ text }) => text !== '');
  return { ...progress, checklist };
}

/** Gives the same object if the event changes nothing. */
export function progressAfter(
  progress: TicketProgress,
  event: TicketEvent,
  { pulls }: Ticket,
): TicketProgress {
  switch (event.kind) {
    case 'reported': {
      const { report } = event;
      // Any other report becomes a reply.
      const isNote = report.state === 'progress' || (report.state === 'waiting' && !report.question);
      const note = isNote ? oneLine(report.summary, 300) : undefined;
      return { ...progress, note, isHandedIn: report.state === 'ready' };
    }
    case 'turnBegan':
      return progress.isHandedIn ? { ...progress, checklist: undefined, isHandedIn: false } : progress;
    case 'heard': {
      const { trigger, standing } = event;
      if (trigger.kind === 'message' && standing === 'allowed') return followedUp(progress);
      // A thread that is only followed has CI of its own.
      if (trigger.kind !== 'ci' || !pulls.some(({ thread }) => thread === trigger.thread)) return progress;
      const failed = trigger.failures.map(({ name }) => oneLine(name, 60));
      return { ...progress, ci: { commit: trigger.commit, failed } };
    }
    case 'extended':
    case 'retry':
    case 'approved':
    case 'stop':
      return followedUp(progress);
    default:
      return progress;
  }
}

const followedUp = (progress: TicketProgress): TicketProgress => ({
  ...progress,
  followUps: (progress.followUps ?? 0) + 1,
});
