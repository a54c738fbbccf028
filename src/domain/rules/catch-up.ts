import { planIn } from '../approval-words.ts';
import { pendingPlan } from '../approval.ts';
import type { CaughtUp } from '../events.ts';
import { isHeld } from '../inbox.ts';
import type { PullRequest } from '../thread.ts';
import { type TicketDraft, subscribe, tellWorker, track } from './draft.ts';
import { closeAssignment, end, reopen } from './end.ts';
import { awaitApprovalOfPlan, recordApproval } from './planning.ts';

/** Takes the ticket to where its own forgotten replies show that it had got. */
export function catchUp(draft: TicketDraft, event: CaughtUp): void {
  const { answered, repliedTo, last, hasReviewed } = event;
  const { ticket } = draft;
  if (ticket.outcome) reopen(draft);
  for (const trigger of answered) draft.holdings.push({ trigger, state: 'handled' });
  ticket.inbox = ticket.inbox.filter(({ id }) => !answered.includes(id));
  ticket.owesAnswer = false;
  ticket.unanswered = [];
  if (hasReviewed && !ticket.inbox.some(isHeld)) ticket.hasReviewed = true;
  if (last) comeToRest(draft, last, event);
  if (repliedTo.length > 0) noteRepliedTo(draft, repliedTo);
}

/** The work that these ask for is still to be seen to, but no second answer is owed. */
export function noteRepliedTo(draft: TicketDraft, messages: readonly string[]): void {
  const { ticket } = draft;
  ticket.inbox = ticket.inbox.map((input) =>
    isHeld(input) && messages.includes(input.id) ? { ...input, addressed: false } : input,
  );
  tellWorker(draft, { kind: 'interrupted' });
}

function comeToRest(draft: TicketDraft, last: NonNullable<CaughtUp['last']>, event: CaughtUp): void {
  const { ticket } = draft;
  ticket.claim = null;
  closeAssignment(draft);
  ticket.epoch += 1;
  ticket.inbox = ticket.inbox.filter(isHeld);
  ticket.notes = [];
  ticket.asker = null;
  ticket.handedIn = null;
  const { kind, text } = last;
  const { pull } = event;
  const isOversized = kind === 'approval' && !planIn(text);
  restorePlan(draft, event, isOversized);
  if (pull) adopt(draft, pull);

  // The commit that it asked about is forgotten too, so it delivers and asks again.
  if (isOversized) return tellWorker(draft, { kind: 'undelivered', because: 'lost' });
  const states = {
    result: 'ready',
    question: 'waiting',
    approval: ticket.approval ? 'plan' : 'ready',
    blocked: 'blocked',
    failed: 'failed',
  } as const;
  const isAnswered = ticket.inbox.length > 0;
  ticket.report = {
    state: states[kind],
    summary: text,
  };
  ticket.question = kind === 'question' && !isAnswered ? text : null;
  ticket.hold =
    (kind === 'blocked' || kind === 'failed') && !isAnswered ? { state: kind, reason: text } : null;
  if (kind === 'result' && !pull && !isAnswered && !ticket.approval)
    end(draft, ticket.earlierOutcome ?? 'completed');
}

/** Only work that got past the plan shows it to be approved. Else the person's `approve` is read again, if there was one. */
function restorePlan(draft: TicketDraft, { plan, hasPushedSincePlan }: CaughtUp, isOversized: boolean): void {
  const { ticket } = draft;
  const newest = plan && plan.number > (ticket.plansPosted ?? 0) ? plan : pendingPlan(ticket);
  ticket.approval = null;
  if (!newest) return;
  awaitApprovalOfPlan(draft, newest);
  if (hasPushedSincePlan || isOversized) recordApproval(draft, newest);
}

function adopt(draft: TicketDraft, pull: PullRequest): void {
  const { ticket } = draft;
  const known = ticket.pulls.find(({ thread }) => thread === pull.thread);
  if (!known && pull.branch !== ticket.line.branch) {
    ticket.pulls = ticket.pulls.map((earlier) => ({ ...earlier, past: true }));
    ticket.branchCount = Number(pull.branch.slice(ticket.branchStem.length + 1)) || ticket.branchCount;
    ticket.line = { base: pull.base, branch: pull.branch };
  }
  const plan = ticket.approvedPlan?.number;
  const delivered = { commit: pull.head, ...(plan && { plan }) };
  track(draft, { openedByTicket: true, past: false, ...known, ...pull, delivered });
  subscribe(draft, pull.thread);
}
