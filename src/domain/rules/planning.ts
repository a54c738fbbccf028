// Plans before code. While a ticket `needsPlan` nothing of it is pushed, and only a person's approval ends that.
import * as words from '../approval-words.ts';
import { pendingPlan, type PlanApproval, type ProposedPlan } from '../approval.ts';
import type { Approved } from '../events.ts';
import { extensionIsUnread } from '../inbox.ts';
import { sourceOf } from '../thread.ts';
import type { Ticket } from '../ticket.ts';
import { audienceAddress, handOver, say, tellWorker, type TicketDraft } from './draft.ts';
import { personSpoke } from './triggers.ts';

/** Whatever was waiting for an approval, or had just got one, does not cover what is to come. */
export function requirePlan({ ticket }: TicketDraft): void {
  ticket.needsPlan = true;
  ticket.approval = null;
  if (approvalIsUnread(ticket)) {
    const isStale = (index: number): boolean => ticket.notes[index]?.kind === 'planApproved';
    const offered = ticket.notes.slice(0, ticket.turn?.notes).filter((_, index) => !isStale(index));
    ticket.turn &&= { ...ticket.turn, notes: offered.length };
    ticket.notes = ticket.notes.filter((_, index) => !isStale(index));
  }
}

/** A commit that waits for an approval of its size goes back to the worker, since nobody else would learn why it stays. */
export function requirePlanByPolicy(draft: TicketDraft): void {
  if (draft.ticket.approval) tellWorker(draft, { kind: 'planMissing' });
  requirePlan(draft);
}

const approvalIsUnread = ({ notes }: Ticket): boolean => notes.some(({ kind }) => kind === 'planApproved');

/** A plan waits for a person, or the worker has yet to learn that it is approved. So the work is not over. */
export const isBetweenPlanAndWork = (ticket: Ticket): boolean =>
  pendingPlan(ticket) !== undefined || approvalIsUnread(ticket);

/** Any worker may report a plan. One that was not asked for binds it all the same. */
export function takePlan(draft: TicketDraft, text: string): void {
  const { ticket } = draft;
  // It was made for a mandate that has since been replaced.
  if (extensionIsUnread(ticket)) return requirePlan(draft);
  const pending = pendingPlan(ticket);
  const overtaken = approvalIsUnread(ticket) ? ticket.approvedPlan : undefined;
  const standing = pending ?? overtaken;
  if (standing?.text === text) {
    if (ticket.owesAnswer && pending) say(draft, 'answer', words.planStands(ticket, pending));
  } else {
    const plan = { number: (ticket.plansPosted ?? 0) + 1, text };
    const notice = words.planNotice(ticket, plan);
    say(draft, 'approval', notice);
    // People on one source cannot see what is posted on another.
    if (sourceOf(audienceAddress(ticket).thread) !== sourceOf(ticket.origin.thread))
      say(draft, 'approval', notice, ticket.origin);
    awaitApprovalOfPlan(draft, plan);
  }
  restWithPlan(draft);
}

export function awaitApprovalOfPlan(draft: TicketDraft, plan: ProposedPlan): void {
  requirePlan(draft);
  draft.ticket.plansPosted = plan.number;
  draft.ticket.approval = { subject: 'plan', ...plan };
}

export function restWithPlan(draft: TicketDraft): void {
  const { ticket } = draft;
  ticket.owesAnswer = approvalIsUnread(ticket);
  ticket.unanswered = [];
  ticket.question = null;
  handOver(draft);
}

export function approvePlan(draft: TicketDraft, plan: PlanApproval, { by, note = '', to }: Approved): void {
  const { ticket } = draft;
  recordApproval(draft, plan, by);
  ticket.asker = to ?? ticket.asker ?? ticket.origin;
  ticket.owesAnswer = true;
  personSpoke(draft);
  tellWorker(draft, { kind: 'planApproved', by, text: note });
}

export function recordApproval({ ticket }: TicketDraft, { number, text }: ProposedPlan, by?: string): void {
  ticket.approval = null;
  ticket.needsPlan = false;
  ticket.approvedPlan = { number, text, ...(by !== undefined && { by }) };
}
