import { extensionIsUnread, isHeld, wantsTurn } from '../inbox.ts';
import { currentAssignment } from '../plan.ts';
import { openPull, pullOutcome } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import { stageOf } from '../stage.ts';
import { sourceOf } from '../thread.ts';
import type { Pull, Ticket } from '../ticket.ts';
import { resumeIfApproved } from './approval.ts';
import { leavePulls } from './branch.ts';
import { sendBackIfUnplanned } from './delivery.ts';
import { type TicketDraft, putOnHold, say, tellWorker } from './draft.ts';
import { drop, end } from './end.ts';
import { giveUpClaim } from './repository.ts';

/** Draws the consequences that do not depend on which event it was. */
export function applyConsequences(draft: TicketDraft): void {
  const { ticket } = draft;
  if (!ticket.outcome && !ticket.claim) {
    readBeforeDelivering(draft);
    followPulls(draft);
    if (!hasWork(ticket)) resumeIfApproved(draft);
    sendBackIfUnplanned(draft);
  }
  if (!ticket.outcome) keepWithinBudgets(draft);
  if (!ticket.outcome && !ticket.claim) endIfNothingIsLeft(draft);
  giveUpClaim(draft);
  assignSlot(draft);
  // A pull request that it was only asked on is nothing to wait on until Steward has given its result there.
  // Nor is its own, while a person waits for an answer.
  const drifting = stageOf(ticket) === 'idle' && (!openPull(ticket)?.delivered || ticket.owesAnswer);
  ticket.idleSince = drifting ? (ticket.idleSince ?? draft.now) : null;
}

function hasWork(ticket: Ticket): boolean {
  if (ticket.outcome) return false;
  const waitsForJobs = ticket.jobs.some((job) => job.deadline !== null);
  return ticket.turn !== null || ticket.delivery !== null || waitsForJobs || wantsTurn(ticket);
}

function readBeforeDelivering(draft: TicketDraft): void {
  const { ticket } = draft;
  if (ticket.inbox.some(isHeld) || extensionIsUnread(ticket)) callOffDelivery(draft, 'unread');
}

function callOffDelivery(draft: TicketDraft, because: 'unread' | 'closed'): void {
  const { ticket } = draft;
  if (!ticket.delivery) return;
  ticket.delivery = null;
  ticket.epoch += 1;
  tellWorker(draft, { kind: 'undelivered', because });
}

/** The ticket ends with its pull requests, unless it is still acting on a person's word: that moves to a new branch. */
function followPulls(draft: TicketDraft): void {
  const { ticket } = draft;
  const outcome = pullOutcome(ticket);
  if (!outcome) return;
  const asked = ticket.asker !== null || ticket.inbox.some(isHeld);
  const busy = asked && hasWork(ticket);
  const last = ticket.pulls.findLast((pull) => !pull.past);
  if (busy && (ticket.turn || ticket.delivery?.commit === last?.head)) return;

  if (last) tellChats(draft, last);
  if (!busy) return end(draft, outcome);
  ticket.earlierOutcome = outcome;
  leavePulls(draft);
  if (!ticket.line.fork) callOffDelivery(draft, 'closed');
}

/** Threads of other sources cannot see how the pull request ended. */
function tellChats(draft: TicketDraft, pull: Pull): void {
  const { ticket } = draft;
  for (const { thread, followed } of ticket.subscriptions) {
    if (followed || sourceOf(thread) === sourceOf(pull.thread)) continue;
    say(
      draft,
      'result',
      words.pullEnded(ticket, pull),
      thread === ticket.origin.thread ? ticket.origin : { thread },
    );
  }
}

function keepWithinBudgets(draft: TicketDraft): void {
  const { ticket, budgets } = draft;
  if (ticket.turn || ticket.delivery || !wantsTurn(ticket)) return;
  if (ticket.spent.turns >= budgets.turns) {
    putOnHold(draft, { state: 'blocked', reason: words.overBudget('turns', budgets) });
  }
}

function endIfNothingIsLeft(draft: TicketDraft): void {
  const { ticket } = draft;
  const working = ticket.slot === 'held' && hasWork(ticket);
  if (ticket.originClosed && ticket.pulls.length === 0 && !working) return drop(draft, words.originClosed);
  const asks = ticket.hold !== null || ticket.question !== null || Boolean(ticket.approval);
  const waits = hasWork(ticket) || asks || openPull(ticket);
  if (ticket.earlierOutcome && !waits) end(draft, ticket.earlierOutcome);
}

/** An open ticket always has an assignment, and wants a slot just while it has work that it can do. */
function assignSlot({ ticket }: TicketDraft): void {
  const { state, number } = currentAssignment(ticket);
  ticket.awaitsModel &&= wantsTurn(ticket);
  if (state === 'closing' && ticket.slot === 'held') return;
  if (state === 'ended' && !ticket.outcome) {
    const next = { number: number + 1, state: 'running', session: ticket.session?.id ?? null } as const;
    ticket.assignments = [...ticket.assignments, next];
  }
  if (hasWork(ticket)) {
    if (ticket.awaitsModel || ticket.awaitsRepository) ticket.slot = 'none';
    else if (ticket.slot === 'none') ticket.slot = 'wanted';
    return;
  }
  ticket.slot = 'none';
  ticket.asker = null;
}
