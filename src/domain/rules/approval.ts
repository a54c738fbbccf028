// A ticket that waits for `approve`. It holds no slot meanwhile, and its worker still reads what people write.
import * as approvalWords from '../approval-words.ts';
import { handedInCommit, pendingPlan, pendingSize, type SizeApproval } from '../approval.ts';
import type { Delivery } from '../delivery.ts';
import type { Approved } from '../events.ts';
import * as words from '../reply-templates.ts';
import type { Ticket } from '../ticket.ts';
import { handOver, say, type TicketDraft } from './draft.ts';
import { approvePlan } from './planning.ts';

export function isSizeWaived({ sizeWaivedFor, sizeWaivedOn, line }: Ticket, delivery: Delivery): boolean {
  return sizeWaivedFor === handedInCommit(delivery) && sizeWaivedOn === line.base;
}

/** No worker can make a large change small, so it goes to a person and not back for a correction. */
export function awaitApprovalOfSize(
  draft: TicketDraft,
  delivery: Delivery,
  excesses: readonly string[],
): void {
  const { ticket } = draft;
  // The approval overtook the verdict.
  if (isSizeWaived(ticket, delivery)) {
    ticket.delivery = delivery;
    return;
  }
  const asked = pendingSize(ticket)?.delivery;
  const { base } = ticket.line;
  const isAskedAlready = pendingSize(ticket)?.base === base;
  const approval: SizeApproval = {
    subject: 'size',
    delivery: asked ? repeated(asked, delivery) : delivery,
    excesses,
    base,
    asker: ticket.asker ?? pendingSize(ticket)?.asker ?? null,
    isGiven: false,
  };
  ticket.approval = approval;
  if (!isAskedAlready) say(draft, 'approval', words.approvalNeeded(ticket, approval));
  else if (ticket.owesAnswer) say(draft, 'answer', delivery.summary);
  ticket.owesAnswer = false;
  ticket.unanswered = [];
  ticket.question = null;
  handOver(draft);
}

/** The summary of a second report of one commit is an answer to someone. The first tells of the work. */
function repeated(first: Delivery, second: Delivery): Delivery {
  const { title = first.title, body = first.body, resolves = first.resolves } = second;
  return { ...second, summary: first.summary, title, body, resolves };
}

/** A report of another commit withdraws the question. */
export function keepApprovalFor({ ticket }: TicketDraft, commit: string): void {
  const approval = pendingSize(ticket);
  if (approval && (approval.isGiven || handedInCommit(approval.delivery) !== commit)) ticket.approval = null;
}

/** `plan` is the one that the person named. */
export function approvalRefusal(ticket: Ticket, plan?: number): string | undefined {
  const { approval, question, hold } = ticket;
  const isOpenToIt =
    approval && (approval.subject === 'plan' || (!approval.isGiven && question === null && !hold));
  if (!isOpenToIt) return approvalWords.nothingToApprove(ticket);
  if (plan === undefined || plan === pendingPlan(ticket)?.number) return undefined;
  return approvalWords.approvedAnother(ticket, approval, plan);
}

export function approve(draft: TicketDraft, event: Approved): void {
  const { ticket } = draft;
  const { approval } = ticket;
  if (!approval) return;
  if (approval.subject === 'plan') return approvePlan(draft, approval, event);
  ticket.approval = { ...approval, isGiven: true };
  ticket.sizeWaivedFor = handedInCommit(approval.delivery);
  ticket.sizeWaivedOn = approval.base;
}

/** For a ticket that has no other work. */
export function resumeIfApproved({ ticket }: TicketDraft): void {
  const approval = pendingSize(ticket);
  if (!approval?.isGiven || ticket.hold || ticket.question !== null) return;
  ticket.approval = null;
  ticket.delivery = approval.delivery;
  ticket.asker = approval.asker;
}
