import type { CaughtUp } from '../events.ts';
import { isHeld } from '../inbox.ts';
import type { PullRequest } from '../thread.ts';
import { type TicketDraft, subscribe, tellWorker, track } from './draft.ts';
import { closeAssignment, end, reopen } from './end.ts';

/** Takes the ticket to where its own forgotten replies show that it had got. */
export function catchUp(draft: TicketDraft, event: CaughtUp): void {
  const { answered, repliedTo, last, hasReviewed, pull } = event;
  const { ticket } = draft;
  if (ticket.outcome) reopen(draft);
  for (const trigger of answered) draft.holdings.push({ trigger, state: 'handled' });
  ticket.inbox = ticket.inbox.filter(({ id }) => !answered.includes(id));
  ticket.owesAnswer = false;
  ticket.unanswered = [];
  if (hasReviewed && !ticket.inbox.some(isHeld)) ticket.hasReviewed = true;
  if (last) comeToRest(draft, last, pull);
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

function comeToRest(
  draft: TicketDraft,
  last: NonNullable<CaughtUp['last']>,
  pull: PullRequest | undefined,
): void {
  const { ticket } = draft;
  ticket.claim = null;
  closeAssignment(draft);
  ticket.epoch += 1;
  ticket.inbox = ticket.inbox.filter(isHeld);
  ticket.notes = [];
  ticket.asker = null;
  ticket.handedIn = null;
  ticket.approval = null;
  if (pull) adopt(draft, pull);

  const { kind, text } = last;
  // The commit that it asked about is forgotten too, so it delivers and asks again.
  if (kind === 'approval') return tellWorker(draft, { kind: 'undelivered', because: 'lost' });
  const isAnswered = ticket.inbox.length > 0;
  ticket.report = {
    state: kind === 'result' ? 'ready' : kind === 'question' ? 'waiting' : kind,
    summary: text,
  };
  ticket.question = kind === 'question' && !isAnswered ? text : null;
  ticket.hold =
    (kind === 'blocked' || kind === 'failed') && !isAnswered ? { state: kind, reason: text } : null;
  if (kind === 'result' && !pull && !isAnswered) end(draft, ticket.earlierOutcome ?? 'completed');
}

function adopt(draft: TicketDraft, pull: PullRequest): void {
  const { ticket } = draft;
  const known = ticket.pulls.find(({ thread }) => thread === pull.thread);
  if (!known && pull.branch !== ticket.line.branch) {
    ticket.pulls = ticket.pulls.map((earlier) => ({ ...earlier, past: true }));
    ticket.branchCount = Number(pull.branch.slice(ticket.branchStem.length + 1)) || ticket.branchCount;
    ticket.line = { base: pull.base, branch: pull.branch };
  }
  track(draft, { openedByTicket: true, past: false, ...known, ...pull, delivered: { commit: pull.head } });
  subscribe(draft, pull.thread);
}
