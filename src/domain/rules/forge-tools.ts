import * as words from '../action-templates.ts';
import type { Budgets } from '../budgets.ts';
import type { TicketEvent, TriggerEvent } from '../events.ts';
import type { ActionFailed, FailedRun, ForgeToolEvent } from '../forge-action.ts';
import { openPull } from '../pulls.ts';
import type { Reply } from '../receipt.ts';
import type { Address } from '../thread.ts';
import type { Ticket } from '../ticket.ts';
import type { TicketDraft } from './draft.ts';

/** It answers no message, so a restored ledger does not take it for the end of the work. */
const notice = (to: Address, text: string): Reply => ({ kind: 'answer', to, text, answers: [] });

const rerunsMade = ({ reruns }: Ticket, commit: string): number =>
  reruns?.commit === commit ? reruns.count : 0;

/** A run's own attempts count too, so neither a second ticket nor a restored ledger starts afresh. */
export function rerunsLeft(
  ticket: Ticket,
  commit: string,
  runs: readonly FailedRun[],
  budgets: Budgets,
): number {
  const made = Math.max(rerunsMade(ticket, commit), Math.min(...runs.map(({ attempt }) => attempt - 1)));
  return Math.max(0, budgets.reruns - made);
}

export function onForgeTool(draft: TicketDraft, event: ForgeToolEvent): void {
  const { ticket } = draft;
  switch (event.kind) {
    case 'reran': {
      const { commit } = event;
      ticket.reruns = { commit, count: rerunsMade(ticket, commit) + 1, isAwaited: true };
      return;
    }
    case 'rerunsSpent':
      draft.replies.push(notice(event.to, words.looksFlaky(event.commit, event.runs)));
      return;
    case 'resolving': {
      const { to, text, commentedOn } = event;
      const others = (ticket.resolutions ?? []).filter((known) => known.to.anchor !== to.anchor);
      ticket.resolutions = [...others, { to, text, commentedOn }];
      return;
    }
    case 'lookedUp':
    case 'labelled':
  }
}

/** A review thread that stays open shows that by itself. */
export function onActionFailed(draft: TicketDraft, { action, reason }: ActionFailed): void {
  const { ticket } = draft;
  if (action.kind === 'resolution' || ticket.stop) return;
  if (action.kind === 'rerun' && ticket.reruns?.commit === action.commit)
    ticket.reruns = { ...ticket.reruns, isAwaited: false };
  // A schedule labels issues where nobody has asked Steward for anything.
  const isOwn = ticket.subscriptions.some(({ thread, followed }) => thread === action.to.thread && !followed);
  const text = words.actionRefused(action, reason);
  draft.replies.push(isOwn ? notice(action.to, text) : notice(ticket.origin, `${action.to.thread}: ${text}`));
}

/**
 * A failure that the worker's own rerun brought wakes it, on anyone's pull request, and takes no round of CI:
 * the reruns have their own limit. Says whether this was one.
 */
export function takeRerunFailure({ ticket }: TicketDraft, { trigger }: TriggerEvent): boolean {
  const { reruns } = ticket;
  if (trigger.kind !== 'ci' || !reruns?.isAwaited || trigger.commit !== reruns.commit) return false;
  ticket.reruns = { ...reruns, isAwaited: false };
  if (trigger.failures.length === 0 || ticket.hold || openPull(ticket)?.head !== trigger.commit) return false;
  ticket.inbox = [...ticket.inbox, { id: trigger.id, role: 'ci', commit: trigger.commit }];
  return true;
}

/** After an event is taken. A resolution waits for its commit's delivery, and lapses if that is in doubt. */
export function followResolutions(draft: TicketDraft, event: TicketEvent): void {
  const { ticket } = draft;
  const { resolutions = [] } = ticket;
  if (resolutions.length === 0) return;
  if (event.kind === 'heard' && event.trigger.kind === 'message') {
    const { anchor, review } = event.trigger;
    const writtenIn = [anchor, ...(review?.comments ?? []).map((comment) => comment.anchor)];
    ticket.resolutions = resolutions.filter(({ to }) => !writtenIn.includes(to.anchor));
  } else if (event.kind === 'reported' && ['blocked', 'failed', 'dropped'].includes(event.report.state)) {
    ticket.resolutions = [];
  } else if (endsDelivery(event) && !ticket.delivery) {
    ticket.resolutions = [];
    const pull = openPull(ticket);
    if (ticket.outcome || !pull || pull.delivered?.commit !== pull.head) return;
    const answered = resolutions.filter(
      ({ to, commentedOn }) => to.thread === pull.thread && commentedOn !== pull.head,
    );
    draft.replies.unshift(
      ...answered.map(({ to, text }) => ({
        ...notice(to, words.addressedIn(pull.head, text)),
        once: `addressed/${to.anchor}/${pull.head}`,
        resolvesThread: true,
      })),
    );
  }
}

function endsDelivery(event: TicketEvent): boolean {
  if (event.kind === 'inspected') return event.verdict.kind === 'nothingNew';
  return event.kind === 'published' && ['pushed', 'described'].includes(event.landing.kind);
}
