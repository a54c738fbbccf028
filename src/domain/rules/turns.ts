import type { TurnEvent } from '../events.ts';
import { extensionIsUnread, heldInTurn, isHeld, openingInputs, steeringInputs } from '../inbox.ts';
import { openPull } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import type { ThreadId } from '../thread.ts';
import type { Input, Report, Ticket, Turn } from '../ticket.ts';
import type { TurnEnding, TurnResult } from '../turn.ts';
import { keepApprovalFor } from './approval.ts';
import { ask, type TicketDraft, handOver, putOnHold, spend, subscribe, tellWorker } from './draft.ts';
import { drop, updateAssignment } from './end.ts';
import { onForgeTool } from './forge-tools.ts';
import { takePlan } from './planning.ts';

const interruptionsBeforeBlocking = 4;

export function duringTurn(draft: TicketDraft, event: TurnEvent): void {
  const { ticket } = draft;
  if (event.kind === 'turnBegan') {
    ticket.turns += 1;
    ticket.turn = { inputs: [], notes: ticket.notes.length, instructions: event.instructions, report: null };
    return offer(draft, openingInputs(ticket));
  }
  switch (event.kind) {
    case 'sessionOpened':
      if (ticket.session?.id !== event.session) ticket.session = { id: event.session, instructions: null };
      return updateAssignment(draft, { session: event.session });
    case 'steered':
      ticket.turn &&= { ...ticket.turn, isSteered: true };
      return offer(draft, steeringInputs(ticket));
    case 'reported':
      ticket.report ??= { state: 'progress', summary: event.report.summary };
      if (ticket.turn && event.report.state !== 'progress')
        ticket.turn = { ...ticket.turn, report: event.report };
      return;
    case 'replied':
      noteAnswered(draft, answeredByReply(ticket, event.to.thread, event.message));
      if (event.isRepeat) return;
      draft.replies.push({
        kind: 'answer',
        to: event.to,
        text: event.text,
        ...(event.replaces && { replaces: event.replaces }),
      });
      return;
    case 'reviewed':
      ticket.hasReviewed = true;
      noteAnswered(draft, answeredByReply(ticket, ticket.origin.thread));
      draft.replies.push({
        kind: 'review',
        to: ticket.origin,
        text: event.text,
        comments: event.comments,
        commit: event.commit,
      });
      return;
    case 'handedBack': {
      const owedToExtension = ticket.owesAnswer && extensionIsUnread(ticket);
      ticket.inbox = ticket.inbox.filter((input) => input.id !== event.message);
      noteAnswered(draft, [event.message]);
      ticket.owesAnswer ||= owedToExtension;
      draft.holdings.push({ trigger: event.message, state: 'returned', reason: event.reason });
      return;
    }
    case 'followed':
      return subscribe(draft, event.thread, true);
    case 'unfollowed':
      ticket.subscriptions = ticket.subscriptions.filter(({ thread }) => thread !== event.thread);
      return;
    default:
      return onForgeTool(draft, event);
  }
}

function offer({ ticket }: TicketDraft, inputs: readonly Input[]): void {
  if (!ticket.turn) return;
  ticket.turn = { ...ticket.turn, inputs: [...ticket.turn.inputs, ...inputs.map((input) => input.id)] };
  const held = inputs.filter(isHeld);
  ticket.asker = held.at(-1)?.to ?? ticket.asker;
  const waiting = held.filter((message) => message.addressed || !openPull(ticket));
  const ids = new Set(waiting.map(({ id }) => id));
  const earlier = (ticket.unanswered ?? []).filter(({ id }) => !ids.has(id));
  ticket.unanswered = [...earlier, ...waiting.map(({ id, to }) => ({ id, to }))];
  ticket.owesAnswer ||= waiting.length > 0;
}

/** A reply that names a waiting message answers that alone. Any other answers the turn's messages in its thread. */
function answeredByReply(ticket: Ticket, thread: ThreadId, named?: string): string[] {
  if (named !== undefined && ticket.unanswered?.some(({ id }) => id === named)) return [named];
  return heldInTurn(ticket).flatMap(({ id, to }) => (to.thread === thread ? [id] : []));
}

function noteAnswered({ ticket }: TicketDraft, messages: readonly string[]): void {
  const answered = new Set(messages);
  ticket.unanswered = (ticket.unanswered ?? []).filter(({ id }) => !answered.has(id));
  ticket.owesAnswer = ticket.unanswered.length > 0;
  ticket.asker = ticket.unanswered.at(-1)?.to ?? ticket.asker;
}

export function endTurn(draft: TicketDraft, { ending, read }: TurnResult): void {
  const { ticket, budgets } = draft;
  const { turn } = ticket;
  ticket.turn = null;
  if (turn && isWhole(turn, ending)) return finishTurn(draft, turn, read);
  if (turn && ending.kind === 'modelFailed' && !ending.wasAnswered) forgetTurn(draft);
  else if (ending.kind === 'overLimit') tellWorker(draft, ending);
  else if (turn) tellWorker(draft, { kind: ending.kind === 'cutShort' ? 'cutShort' : 'interrupted' });
  if (turn && ending.kind === 'interrupted') countInterruption(draft);
  // Preparing catches the clone up, and is tried for as long as what put the turn off lasts.
  if (ending.kind === 'unprepared' || ending.kind === 'putOff') ticket.prepared = false;
  if (ending.kind === 'overBudget') {
    putOnHold(draft, { state: 'blocked', reason: words.overBudget(ending.budget, budgets) });
  }
  if (ending.kind === 'failed') fail(draft, words.agentFailed(ending.reason), ending.transient);
  if (ending.kind === 'overLimit') putOnHold(draft, { state: 'blocked', reason: words.overLimit(ending) });
  if (ending.kind === 'modelFailed' && ending.fault.kind === 'lasting')
    fail(draft, words.modelRefused(ending.fault.reason), false);
  // After a cap or a passing fault the turn is owed again. The ledger knows what holds it back, and says so next.
}

/**
 * A worker that has reported lacks only its last words, so a cap or the model's failure then takes nothing from its
 * turn. A steered message is the exception: the request that would have shown it may be the one that failed.
 */
function isWhole({ report, isSteered }: Turn, { kind }: TurnEnding): boolean {
  if (kind === 'finished') return true;
  return (kind === 'capped' || kind === 'modelFailed') && report !== null && !isSteered;
}

/** A turn that the model never answered did nothing. A session that had no other would only pile up prompts. */
function forgetTurn({ ticket }: TicketDraft): void {
  ticket.turns -= 1;
  if (ticket.turns === 0) ticket.session = null;
}

export function cutOffTurn(draft: TicketDraft): void {
  draft.ticket.turn = null;
  tellWorker(draft, { kind: 'interrupted' });
}

/** Work that kills the service, as by using up its memory, would otherwise do so again after each start. */
export function countInterruption(draft: TicketDraft): void {
  const interruptions = draft.ticket.spent.interruptions + 1;
  spend(draft, { interruptions });
  if (interruptions >= interruptionsBeforeBlocking)
    putOnHold(draft, { state: 'blocked', reason: words.keptCrashing(interruptions) });
}

/** A transient failure is tried again with back-off, in the slot that the ticket already holds. */
export function fail(draft: TicketDraft, reason: string, transient: boolean): void {
  const { ticket, budgets, now } = draft;
  const { retries } = ticket.spent;
  if (!transient || retries >= budgets.retries) return putOnHold(draft, { state: 'failed', reason });
  spend(draft, { retries: retries + 1 });
  ticket.retryAt = now + budgets.retryDelay * 2 ** retries;
}

/** Only now do the turn's inputs count as read, and its report as made. */
function finishTurn(draft: TicketDraft, turn: Turn, read: readonly string[]): void {
  const { ticket } = draft;
  const wasRead = new Set(read);
  for (const { id } of ticket.inbox.filter(isHeld)) {
    if (wasRead.has(id)) draft.holdings.push({ trigger: id, state: 'handled' });
  }
  const wasAsked = ticket.notes.slice(0, turn.notes).some((note) => note.kind === 'reportMissing');
  ticket.inbox = ticket.inbox.filter((input) => !wasRead.has(input.id));
  ticket.notes = ticket.notes.slice(turn.notes);
  ticket.session &&= { ...ticket.session, instructions: turn.instructions };
  spend(draft, { turns: ticket.spent.turns + 1, retries: 0, interruptions: 0 });

  if (turn.report) return takeReport(draft, turn.report);
  if (ticket.jobs.some((job) => job.deadline !== null)) return;
  if (!wasAsked) return tellWorker(draft, { kind: 'reportMissing' });
  if (ticket.report) ticket.report = { state: 'waiting', summary: ticket.report.summary };
  else putOnHold(draft, { state: 'failed', reason: words.neverReported });
}

function takeReport(draft: TicketDraft, report: Report): void {
  const { ticket } = draft;
  const { state, summary } = report;
  ticket.report = { state, summary };
  if (report.state === 'ready') {
    const { commit, title = ticket.owedText?.title, body = ticket.owedText?.body, resolves } = report;
    if (title !== undefined || body !== undefined) ticket.owedText = { title, body };
    keepApprovalFor(draft, commit);
    ticket.delivery = { commit, summary, title, body, resolves, next: 'inspect', passedCheck: null };
    return;
  }
  if (state === 'plan') return takePlan(draft, summary);
  if (report.question !== undefined || state !== 'waiting') ticket.unanswered = [];
  if (state === 'dropped') return extensionIsUnread(ticket) ? undefined : drop(draft, summary);
  const onHold = state === 'blocked' || state === 'failed';
  if (report.question !== undefined) {
    ask(draft, report.question, summary);
    handOver(draft);
    if (onHold) ticket.hold = { state, reason: summary };
  } else if (onHold) {
    ticket.question = null;
    putOnHold(draft, { state, reason: summary });
  }
  // A message that the worker has not seen yet may be just what it needs.
  if (ticket.inbox.some(isHeld) || extensionIsUnread(ticket)) ticket.hold = null;
}
