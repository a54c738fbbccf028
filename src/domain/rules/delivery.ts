import { planMissing } from '../approval-words.ts';
import type { InspectionPassed, Delivery, PublishResult, DeliveryRejection } from '../delivery.ts';
import { extensionIsUnread } from '../inbox.ts';
import type { Note } from '../note.ts';
import { isStewards, openPull } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import type { PullRequest } from '../thread.ts';
import type { Pull } from '../ticket.ts';
import type { CommandResult } from '../turn.ts';
import { awaitApprovalOfSize } from './approval.ts';
import {
  type TicketDraft,
  handOver,
  putOnHold,
  reconsiderMerge,
  say,
  spend,
  subscribe,
  tellWorker,
  track,
} from './draft.ts';
import { end } from './end.ts';
import { isBetweenPlanAndWork, restWithPlan } from './planning.ts';
import { headMoved, leaveToAuthor } from './triggers.ts';
import { fail } from './turns.ts';

export function inspected(
  draft: TicketDraft,
  delivery: Delivery,
  verdict: DeliveryRejection | InspectionPassed,
): void {
  if (verdict.kind === 'nothingNew') return describeOrEnd(draft, delivery);
  if (verdict.kind !== 'clear') return reject(draft, verdict);
  draft.ticket.delivery = {
    ...delivery,
    next: verdict.check ? 'check' : 'publish',
    replaces: verdict.replaces,
  };
}

/** Until its inspection, a delivery may be an answer with no commit, which needs no plan. */
export function sendBackIfUnplanned(draft: TicketDraft): void {
  const { ticket } = draft;
  const { needsPlan, delivery } = ticket;
  if (!needsPlan || !delivery || delivery.next === 'inspect' || delivery.isTextOnly) return;
  ticket.epoch += 1;
  sendBack(draft, { kind: 'planMissing' }, planMissing);
}

/** A report with no new commit may still give its pull request a new title or description. */
function describeOrEnd(draft: TicketDraft, delivery: Delivery): void {
  const pull = openPull(draft.ticket);
  const hasText = delivery.title !== undefined || delivery.body !== undefined;
  if (!pull || !isStewards(pull) || !hasText) return deliverNothing(draft, delivery);
  const { commit = delivery.commit, check = null } = pull.delivered ?? {};
  draft.ticket.delivery = { ...delivery, commit, passedCheck: check, next: 'publish', isTextOnly: true };
}

export function checked(
  draft: TicketDraft,
  delivery: Delivery,
  command: string,
  result: CommandResult,
): void {
  const withBase = delivery.original !== undefined && !delivery.signed;
  const note = {
    kind: 'checkFailed',
    command,
    output: result.output,
    ...(withBase && { withBase }),
  } as const;
  if (result.passed) draft.ticket.delivery = { ...delivery, next: 'publish', passedCheck: command };
  else sendBack(draft, note, words.checkFailed(command, result));
}

export function published(
  draft: TicketDraft,
  delivery: Delivery,
  result: DeliveryRejection | PublishResult,
): void {
  const { ticket } = draft;
  ticket.claim = null;
  ticket.delivery = null;
  if (ticket.outcome) return notePublishedLate(draft, delivery, result);
  switch (result.kind) {
    case 'breach':
    case 'unfit':
    case 'diverged':
    case 'rewritten':
    case 'behind':
    case 'lost':
    case 'faultyFile':
    case 'forbiddenBase':
    case 'rejected':
      return reject(draft, result);
    case 'patch':
      return patched(draft, delivery, result.patch);
    case 'pushed':
      return pushed(draft, delivery, result.pull, result.remarks);
    case 'described':
      ticket.owesAnswer ||= result.remarks.length > 0;
      return deliverNothing(draft, {
        ...delivery,
        summary: words.withRemarks(result.remarks, delivery.summary),
      });
    case 'oversized':
      return awaitApprovalOfSize(draft, delivery, result.excesses);
    case 'closed':
      return missedPull(draft, result.pull);
    case 'unchecked':
      return checkAgain(draft, delivery);
    case 'baseMerged':
    case 'signed':
      ticket.delivery = replaced(delivery, result.commit, result.kind === 'signed');
      return;
    case 'calledOff':
      return;
  }
}

/** A signed copy has the very tree that was checked. A merge has another, and starts over. */
function replaced(delivery: Delivery, commit: string, signed: boolean): Delivery {
  const next = { ...delivery, commit, signed, original: delivery.original ?? delivery.commit };
  return signed ? next : { ...next, next: 'inspect', passedCheck: null };
}

/** A runner on another machine learns of a changed check only when it next checks in, so a second miss waits. */
function checkAgain(draft: TicketDraft, delivery: Delivery): void {
  draft.ticket.delivery = { ...delivery, next: 'check', passedCheck: null, rechecked: true };
  if (delivery.rechecked) fail(draft, words.staleCheck, true);
}

/** With the pull request recorded as over, the work moves to a new branch if a person still waits for it. */
function missedPull(draft: TicketDraft, remote: PullRequest): void {
  const known = draft.ticket.pulls.find((pull) => pull.thread === remote.thread);
  track(draft, { openedByTicket: true, past: false, delivered: null, ...known, ...remote });
  tellWorker(draft, { kind: 'undelivered', because: 'closed' });
}

function pushed(
  draft: TicketDraft,
  delivery: Delivery,
  remote: PullRequest,
  remarks: readonly string[] = [],
): void {
  const { ticket } = draft;
  const known = ticket.pulls.find((pull) => pull.thread === remote.thread);
  // The news of a merge can overtake the answer that still showed the pull request open.
  const latest = known?.state === 'merged' ? known : remote;
  if (latest.state !== 'open' && latest.head !== delivery.commit) return missedPull(draft, latest);
  // The forge may not show the push yet.
  const pull = adopt(draft, { ...remote, head: delivery.commit }, delivery);
  const first = !known?.delivered;
  const to = first ? ticket.origin : { thread: pull.thread };
  const summary = words.withRemarks(remarks, delivery.summary);
  say(draft, 'result', words.result(ticket, { ...delivery, summary }, pull, known === undefined), to);
  headMoved(draft, delivery.commit);
  settleDelivery(draft);
}

function adopt(draft: TicketDraft, remote: PullRequest, { commit, passedCheck }: Delivery): Pull {
  const plan = draft.ticket.approvedPlan?.number;
  const delivered = { commit, ...(passedCheck !== null && { check: passedCheck }), ...(plan && { plan }) };
  const known = draft.ticket.pulls.find((pull) => pull.thread === remote.thread);
  const closed = known && known.state !== 'open' ? { state: known.state } : {};
  const pull = { openedByTicket: true, past: false, ...known, ...remote, ...closed, delivered };
  track(draft, pull);
  subscribe(draft, pull.thread);
  return pull;
}

/** A stop crossed the delivery. Its notice will name what landed all the same. */
function notePublishedLate(
  draft: TicketDraft,
  delivery: Delivery,
  result: DeliveryRejection | PublishResult,
): void {
  const { commit } = delivery;
  if (result.kind !== 'pushed' && !(result.kind === 'calledOff' && result.pushed)) return;
  const { pull } = result;
  if (pull && (pull.state === 'open' || pull.head === commit))
    adopt(draft, { ...pull, head: commit }, delivery);
  const { ticket } = draft;
  ticket.stop &&= { ...ticket.stop, landed: commit };
}

/** With nothing to push, the summary is posted only where a person is waiting for it. */
function deliverNothing(draft: TicketDraft, delivery: Delivery): void {
  const { ticket } = draft;
  if (isBetweenPlanAndWork(ticket)) return answerBesidePlan(draft, delivery);
  const first = !ticket.earlierOutcome && !ticket.pulls.some((pull) => pull.delivered);
  if (first && !ticket.hasReviewed) say(draft, 'result', delivery.summary, ticket.origin);
  else if (ticket.owesAnswer) say(draft, 'answer', delivery.summary);
  ticket.delivery = null;
  if (ticket.pulls.every((pull) => pull.past)) return end(draft, ticket.earlierOutcome ?? 'completed');
  const pull = openPull(ticket);
  if (pull && !pull.delivered) track(draft, { ...pull, delivered: {} });
  settleDelivery(draft);
}

function answerBesidePlan(draft: TicketDraft, { summary }: Delivery): void {
  const { ticket } = draft;
  if (ticket.unanswered?.length) say(draft, 'answer', summary);
  ticket.delivery = null;
  restWithPlan(draft);
}

function patched(draft: TicketDraft, delivery: Delivery, patch: string): void {
  const pull = openPull(draft.ticket);
  if (pull) track(draft, { ...pull, delivered: { commit: delivery.commit } });
  say(draft, 'result', words.patchResult(draft.ticket, delivery, patch));
  settleDelivery(draft);
}

function settleDelivery(draft: TicketDraft): void {
  const { ticket } = draft;
  if (!extensionIsUnread(ticket)) {
    ticket.asker = null;
    ticket.owesAnswer = false;
  }
  ticket.unanswered = [];
  ticket.question = null;
  ticket.approval = null;
  ticket.owedText &&= null;
  leaveToAuthor(draft);
  spend(draft, { corrections: 0 });
  handOver(draft);
  reconsiderMerge(draft);
}

function reject(draft: TicketDraft, rejection: DeliveryRejection): void {
  if (rejection.kind === 'breach') return sendBack(draft, rejection, words.breached(rejection.breaches));
  if (rejection.kind === 'unfit') return sendBack(draft, rejection, words.unfit(rejection.faults));
  if (rejection.kind === 'forbiddenBase')
    return putOnHold(draft, { state: 'blocked', reason: words.baseForbidden(rejection.base) });
  if (rejection.kind === 'faultyFile')
    return putOnHold(draft, { state: 'blocked', reason: words.faultyFile(rejection.fault) });
  if (rejection.kind === 'rejected')
    return putOnHold(draft, { state: 'blocked', reason: words.rejected(rejection.what, rejection.words) });
  draft.ticket.delivery = null;
  tellWorker(draft, { kind: 'undelivered', because: rejection.kind });
}

function sendBack(draft: TicketDraft, note: Note, reason: string): void {
  const { ticket, budgets } = draft;
  const { corrections } = ticket.spent;
  ticket.delivery = null;
  tellWorker(draft, note);
  if (corrections < budgets.corrections) spend(draft, { corrections: corrections + 1 });
  else putOnHold(draft, { state: 'blocked', reason });
}

export function mergeConsidered(draft: TicketDraft, asked: number, refusal: string | null): void {
  const { ticket } = draft;
  const pull = openPull(ticket);
  ticket.claim = null;
  ticket.merge = { ...ticket.merge, considered: asked, refusal };
  if (pull && refusal === null) track(draft, { ...pull, state: 'merged' });
}
