// When a status comment is next edited. Times are milliseconds.
import { stageOf } from '../stage.ts';
import type { Ticket } from '../ticket.ts';
import { type StatusFacts, statusNews, workersWords } from './words.ts';

/** What a comment shows, as far as the pace depends on it. */
export interface ShownStatus {
  readonly edits: number;
  /** When it was last edited, or else posted. */
  readonly at: number;
  /** Its `statusNews`. Absent before the first edit, and after one that may not have been made. */
  readonly news?: string;
  readonly phase?: Phase;
  readonly place?: number;
  /** Whether it has ever shown a checklist, and a note. */
  readonly hadChecklist?: boolean;
  readonly hadNote?: boolean;
}

type Phase = 'queued' | 'working' | 'resting';

export interface DueEdit {
  readonly at: number;
  /** It goes ahead of other tickets' routine edits. */
  readonly isUrgent: boolean;
}

const second = 1000;
const minute = 60 * second;
const opening = { length: 10 * minute, edits: 6, perFollowUp: 3 };

function statusPhase(ticket: Ticket): Phase {
  const stage = stageOf(ticket);
  return stage === 'queued' || stage === 'working' ? stage : 'resting';
}

export function shownAfterEdit(shown: ShownStatus, facts: StatusFacts, now: number): ShownStatus {
  const { checklist, note } = workersWords(facts);
  return {
    edits: shown.edits + 1,
    at: now,
    news: statusNews(facts),
    phase: statusPhase(facts.ticket),
    place: facts.place,
    hadChecklist: shown.hadChecklist === true || checklist.length > 0,
    hadNote: shown.hadNote === true || note !== undefined,
  };
}

/**
 * Nothing while the comment is up to date. In its first ten minutes it has few edits to spend, so each kind of edit
 * leaves enough of them for the kinds that matter more. `mostEdits` is the platform's limit for one message.
 */
export function nextEdit(
  shown: ShownStatus,
  facts: StatusFacts,
  { postedAt, mostEdits = Infinity }: { readonly postedAt: number; readonly mostEdits?: number },
): DueEdit | undefined {
  const wish = wishedEdit(shown, facts);
  if (!wish || shown.edits + (facts.ticket.outcome ? 0 : 1) >= mostEdits) return undefined;
  const { gap, keeps, isUrgent } = wish;
  // The second half of a platform's edits is for the ticket's turning points.
  if (!isUrgent && statusPhase(facts.ticket) === shown.phase && shown.edits >= mostEdits / 2)
    return undefined;
  const allowed = opening.edits + opening.perFollowUp * (facts.progress.followUps ?? 0);
  const earliest = shown.edits + keeps < allowed ? 0 : postedAt + opening.length;
  return { at: Math.max(shown.at + gap, earliest), isUrgent };
}

interface WishedEdit {
  /** The least time since the last edit. */
  readonly gap: number;
  /** How many of the opening's edits it must leave over. */
  readonly keeps: number;
  readonly isUrgent: boolean;
}

function wishedEdit(shown: ShownStatus, facts: StatusFacts): WishedEdit | undefined {
  const { ticket, place } = facts;
  const phase = statusPhase(ticket);
  const { checklist, note } = workersWords(facts);
  const hasDelivered = ticket.outcome !== null || ticket.pulls.some(({ delivered }) => delivered);
  const forNote = shown.hadNote || hasDelivered ? 0 : 1;
  const forChecklist = shown.hadChecklist || hasDelivered ? 0 : 1;
  const urgent = (keeps: number, gap = second): WishedEdit => ({ gap, keeps, isUrgent: true });
  const routine = (gap: number): WishedEdit => ({ gap, keeps: forNote + forChecklist + 1, isUrgent: false });

  if (note !== undefined && !shown.hadNote) return urgent(0);
  if (checklist.length > 0 && !shown.hadChecklist && phase !== 'resting') return urgent(forNote);
  if (statusNews(facts) !== shown.news) {
    if (phase === 'resting') return urgent(forNote, 3 * second);
    if (phase === shown.phase) return routine(2 * minute);
    // A short wait, or work that is soon over, needs no edit.
    return routine(phase === 'queued' ? 3 * second : 15 * second);
  }
  // An edit for each step forward would cost a queue the square of its length.
  if (place !== undefined && place <= (shown.place ?? Infinity) / 2) return routine(30 * second);
  // Time and cost show that a worker who says nothing is alive.
  return phase === 'working' ? routine(5 * minute) : undefined;
}

/** A ticket's place changes with no event of its own. The further back it is, the longer it takes to halve. */
export function queueLookGap(place: number): number {
  return Math.min(10 * minute, 10 * second * place);
}

/** How far a ticket has come. A restored ledger that is short of this leaves the comment alone. */
export function statusMilestone(ticket: Ticket): number {
  if (ticket.outcome) return 3;
  if (ticket.pulls.some(({ delivered }) => delivered)) return 2;
  return statusPhase(ticket) === 'queued' ? 0 : 1;
}
