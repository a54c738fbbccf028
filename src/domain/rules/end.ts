import { isHeld } from '../inbox.ts';
import { currentAssignment } from '../plan.ts';
import { openPull } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import type { Assignment, Outcome } from '../ticket.ts';
import { leavePulls } from './branch.ts';
import { type TicketDraft, say } from './draft.ts';

/** A ticket that ends returns what it left unread, unless it was stopped: a stop starts nothing. */
export function end(draft: TicketDraft, outcome: Outcome): void {
  const { ticket } = draft;
  const state = outcome === 'stopped' ? 'dropped' : 'returned';
  for (const { id } of ticket.inbox.filter(isHeld)) {
    draft.holdings.push({ trigger: id, state, reason: words.leftUnread(ticket, outcome) });
  }
  ticket.outcome = outcome;
  ticket.inbox = [];
  ticket.notes = [];
  ticket.asker = null;
  ticket.unanswered = [];
  ticket.question = null;
  ticket.hold = null;
  ticket.approval = null;
  ticket.owedText &&= null;
  ticket.awaitsModel = false;
  closeAssignment(draft);
}

export function drop(draft: TicketDraft, reason: string): void {
  const { ticket } = draft;
  if (ticket.strength === 'explicit' && (!ticket.earlierOutcome || ticket.owesAnswer)) {
    say(draft, 'result', words.dropped(ticket, reason));
  }
  end(draft, ticket.earlierOutcome ?? 'dropped');
}

export function reopen(draft: TicketDraft): void {
  const { ticket } = draft;
  ticket.earlierOutcome = ticket.outcome;
  ticket.outcome = null;
  ticket.originClosed = false;
  if (!openPull(ticket)) leavePulls(draft);
}

export function updateAssignment({ ticket }: TicketDraft, change: Partial<Assignment>): void {
  ticket.assignments = [...ticket.assignments.slice(0, -1), { ...currentAssignment(ticket), ...change }];
}

/** The slot stays held until the assignment has seen its processes dead. */
export function closeAssignment(draft: TicketDraft): void {
  const { ticket } = draft;
  ticket.turn = null;
  ticket.retryAt = null;
  if (ticket.claim !== 'publish') ticket.delivery = null;
  if (currentAssignment(ticket).state === 'running') updateAssignment(draft, { state: 'closing' });
}

export function assignmentEnded(draft: TicketDraft): void {
  const { ticket } = draft;
  updateAssignment(draft, { state: 'ended' });
  ticket.jobs = [];
  ticket.prepared = false;
  if (ticket.stop && !ticket.stop.silent)
    say(draft, 'stopped', words.stopped(ticket, ticket.stop), ticket.stop.to);
}
