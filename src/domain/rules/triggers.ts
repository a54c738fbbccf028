import type { TriggerEvent } from '../events.ts';
import { isHeld, unofferedNotes } from '../inbox.ts';
import { samePerson } from '../person.ts';
import { isStewards, leftPull, openPull } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import { type Input, nothingSpent, type Round, type Ticket } from '../ticket.ts';
import type { CiResult, Conflict, Message, PullChange, ThreadChange } from '../trigger.ts';
import { followSource, repin } from './branch.ts';
import { noteRepliedTo } from './catch-up.ts';
import { ask, type TicketDraft, reconsiderMerge, spend, subscribe, tellWorker, track } from './draft.ts';
import { reopen } from './end.ts';

/** Only the newest context is kept for the next turn. The worker can read the thread for the rest. */
const contextKept = 50;

export function onTrigger(draft: TicketDraft, event: TriggerEvent): void {
  const { trigger, pull } = event;
  if (pull) followSource(draft, pull);
  switch (trigger.kind) {
    case 'message':
      return onMessage(draft, trigger, event);
    case 'ci':
    case 'conflict':
      return onHeadStatus(draft, trigger);
    case 'pull':
      return onPullChange(draft, event, trigger);
    case 'thread':
      return onThreadChange(draft, trigger);
  }
}

/** Whether this is a person's message that wakes the ticket, and that the ticket therefore holds. */
export function wakes(ticket: Ticket, { trigger, standing, fromAuthor, anyoneWakes }: TriggerEvent): boolean {
  if (trigger.kind !== 'message' || trigger.sender.kind !== 'person' || !concerns(ticket, trigger))
    return false;
  if (standing === 'allowed' || anyoneWakes || samePerson(trigger.sender, ticket.requester)) return true;
  return fromAuthor && ticket.question !== null;
}

function concerns(ticket: Ticket, { thread, addressee, review, text }: Message): boolean {
  if (!ticket.subscriptions.some((known) => known.thread === thread && !known.followed)) return false;
  if (addressee === 'steward') return true;
  const pull = ticket.pulls.find((tracked) => tracked.thread === thread);
  if (pull && !isStewards(pull) && pull.delivered && ticket.question === null) return false;
  if (review?.verdict === 'changesRequested') return true;
  const bare = review?.comments.length === 0 && text.trim() === '';
  return addressee !== 'others' && !bare;
}

function onMessage(draft: TicketDraft, message: Message, event: TriggerEvent): void {
  const { ticket } = draft;
  if (message.review) reconsiderMerge(draft);
  if (event.route === 'context') return keepAsContext(draft, message.id);
  if (event.route === 'given' || wakes(ticket, event)) {
    hold(draft, message);
    if (event.isRepliedTo) noteRepliedTo(draft, [message.id]);
    if (event.pull && event.standing === 'allowed' && message.addressee === 'steward')
      repin(draft, event.pull);
    return;
  }
  if (event.standing === 'bot' && concerns(ticket, message))
    return wakeBy(draft, { id: message.id, role: 'bot' });
  keepAsContext(draft, message.id);
}

function hold(draft: TicketDraft, { id, thread, anchor, addressee }: Message): void {
  const { ticket } = draft;
  if (ticket.outcome) reopen(draft);
  subscribe(draft, thread);
  const to = anchor === undefined ? { thread } : { thread, anchor };
  const others = ticket.inbox.filter((input) => input.id !== id);
  ticket.inbox = [...others, { id, role: 'held', to, addressed: addressee === 'steward' }];
  draft.holdings.push({ trigger: id, state: 'unread' });
  personSpoke(draft);
}

export function personSpoke({ ticket }: TicketDraft): void {
  ticket.hold = null;
  ticket.question = null;
  ticket.spent = nothingSpent;
  ticket.hasReviewed &&= false;
}

function onHeadStatus(draft: TicketDraft, trigger: CiResult | Conflict): void {
  const { ticket } = draft;
  const commit = trigger.kind === 'ci' ? trigger.commit : trigger.head;
  const pull = ticket.pulls.find(({ thread, state }) => thread === trigger.thread && state === 'open');
  // Asked on a pull request that another ticket looks after, it learns of this, and leaves the mending to that one.
  const isOthers =
    trigger.thread === ticket.origin.thread && !ticket.pulls.some(({ thread }) => thread === trigger.thread);
  if (isOthers) return keepAsContext(draft, trigger.id);
  // A push can be read back, CI and all, before its delivery is recorded.
  if (!pull || (commit !== pull.head && commit !== ticket.delivery?.commit)) return;
  if (trigger.kind === 'ci' && trigger.failures.length === 0) {
    demote(draft, (input) => input.role === 'ci' && input.commit === commit);
    reconsiderMerge(draft);
    return keepAsContext(draft, trigger.id);
  }
  const ours = commit === pull.delivered?.commit || commit === ticket.delivery?.commit;
  const theirs = !isStewards(pull) && pull.delivered !== null && !(trigger.kind === 'ci' && ours);
  if (theirs) return keepAsContext(draft, trigger.id);
  wakeBy(draft, { id: trigger.id, role: trigger.kind, commit });
}

/** Whether this is the reopening of the pull request whose closing ended the ticket. */
export function revives(ticket: Ticket, { trigger, pull: now }: TriggerEvent): boolean {
  if (trigger.kind !== 'pull' || trigger.state !== 'open' || (now && now.state !== 'open')) return false;
  const decided =
    leftPull(ticket)?.thread === trigger.thread ||
    ticket.pulls.some(({ thread, past }) => thread === trigger.thread && !past);
  return decided && ticket.outcome === 'closed' && !ticket.revoked;
}

function onPullChange(draft: TicketDraft, event: TriggerEvent, { thread, state, head }: PullChange): void {
  const pull = draft.ticket.pulls.find((tracked) => tracked.thread === thread);
  if (!pull || pull.state === 'merged') return;
  track(draft, { ...pull, state, head });
  if (pull.past) return;
  if (revives(draft.ticket, event)) reopen(draft);
  headMoved(draft, head);
  reconsiderMerge(draft);
}

/** Failures and conflicts of an older head no longer ask for anything. */
export function headMoved(draft: TicketDraft, head: string): void {
  demote(draft, (input) => (input.role === 'ci' || input.role === 'conflict') && input.commit !== head);
}

/** Once Steward has delivered on a person's pull request, what came before wakes it no more than what comes after. */
export function leaveToAuthor(draft: TicketDraft): void {
  const pull = openPull(draft.ticket);
  if (!pull || isStewards(pull)) return;
  const isOurs = (input: Input): boolean => input.role === 'ci' && input.commit === pull.delivered?.commit;
  demote(draft, (input) => !isHeld(input) && !isOurs(input));
}

function onThreadChange({ ticket }: TicketDraft, { thread, change }: ThreadChange): void {
  if (thread === ticket.origin.thread && change !== 'locked' && change !== 'unlocked') {
    ticket.originClosed = change !== 'reopened';
  }
  if (change === 'closed' || change === 'reopened') return;
  const trouble = change === 'unlocked' ? null : change;
  ticket.subscriptions = ticket.subscriptions.map((known) =>
    known.thread === thread ? { ...known, trouble } : known,
  );
  if (change !== 'deleted') return;
  ticket.pulls = ticket.pulls.map((pull) =>
    pull.thread === thread && pull.state === 'open' ? { ...pull, state: 'closed' } : pull,
  );
}

function wakeBy(draft: TicketDraft, input: Extract<Input, { role: 'ci' | 'conflict' | 'bot' }>): void {
  const { ticket } = draft;
  const offered = new Set(ticket.turn?.inputs);
  const sharesTurn = ticket.inbox.some(({ id, role }) => role === input.role && !offered.has(id));
  if (!ticket.hold && (sharesTurn || takeRound(draft, input.role))) ticket.inbox = [...ticket.inbox, input];
  else keepAsContext(draft, input.id);
}

export function onPolicyChange(draft: TicketDraft, changes: readonly string[]): void {
  const { ticket } = draft;
  const sharesTurn = unofferedNotes(ticket).some((note) => note.kind === 'policy' && note.wakes);
  reconsiderMerge(draft);
  if (changes.length === 0) return;
  tellWorker(draft, {
    kind: 'policy',
    changes,
    wakes: !ticket.hold && (sharesTurn || takeRound(draft, 'policy')),
  });
}

/** Past the limit Steward asks a person once, and then waits for one. */
function takeRound(draft: TicketDraft, round: Round): boolean {
  const { ticket, budgets } = draft;
  const used = ticket.spent.rounds[round];
  spend(draft, { rounds: { ...ticket.spent.rounds, [round]: used + 1 } });
  if (used === budgets.rounds) ask(draft, words.outOfRounds(round, used), '');
  return used < budgets.rounds;
}

function demote({ ticket }: TicketDraft, isStale: (input: Input) => boolean): void {
  ticket.inbox = ticket.inbox.map((input) => (isStale(input) ? { id: input.id, role: 'context' } : input));
}

function keepAsContext({ ticket }: TicketDraft, id: string): void {
  const context = ticket.inbox.filter((input) => input.role === 'context');
  const oldest = context.length >= contextKept ? context[0] : undefined;
  ticket.inbox = [...ticket.inbox.filter((input) => input !== oldest), { id, role: 'context' }];
}
