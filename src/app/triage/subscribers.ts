import type { TriggerEvent } from '../../domain/events.ts';
import { samePerson, type Standing } from '../../domain/person.ts';
import { revives, wakes } from '../../domain/rules/triggers.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { ticketsNamed } from '../../intake/commands.ts';
import { apply } from '../../ledger/apply-event.ts';
import { voidEvals } from '../../ledger/evals.ts';
import { isSpokenFor } from '../../ledger/holdings.ts';
import { policyInForce } from '../../ledger/policies.ts';
import type { Tx } from '../../ledger/transaction.ts';
import {
  findThread,
  treatedSince,
  type Treatment,
  treatTrigger,
  type TriggerRow,
} from '../../ledger/triggers.ts';
import { workerReplyTo } from '../../ledger/unrecorded.ts';

interface Route {
  readonly listeners: readonly Ticket[];
  /** An ended ticket that the trigger resumes, if its mandate still stands. */
  readonly resumes?: Ticket;
}

/** Subscriptions alone route a follow-up. `subscribers` are the thread's, ended ones too, oldest first. */
export function routeFollowUp(
  heard: TriggerEvent,
  subscribers: readonly Ticket[],
  threadIsOpen: boolean,
): Route {
  const { trigger } = heard;
  const isOpen = (ticket: Ticket): boolean => ticket.outcome === null;
  // An ended ticket keeps up with its pull request, so that it resumes on the right branch.
  if (trigger.kind === 'pull') {
    const isFollowed = carriedBy(trigger.thread, subscribers).some(isOpen);
    const resumes = isFollowed ? undefined : subscribers.findLast((ticket) => revives(ticket, heard));
    return {
      listeners: subscribers.filter((ticket) => !revives(ticket, heard)),
      ...(resumes && { resumes }),
    };
  }
  if (trigger.kind !== 'message') return { listeners: subscribers.filter(isOpen) };

  const carried = carriedBy(trigger.thread, subscribers);
  const names = ticketsNamed(trigger.text);
  const named = carried.filter((ticket) => names.includes(ticket.id));
  const meant = named.length > 0 ? named : carried;
  const listeners = (named.length > 0 ? named : subscribers).filter(isOpen);

  const latest = meant.at(-1);
  if (!latest || meant.some(isOpen) || latest.stop || latest.revoked) return { listeners };
  const reaches = threadIsOpen || trigger.addressee === 'steward';
  return reaches && wakes(latest, heard) ? { listeners, resumes: latest } : { listeners };
}

/** The ticket that a message was written to, if that was stopped before Steward read it. Stamps are whole seconds. */
export function stoppedSince(heard: TriggerEvent, subscribers: readonly Ticket[]): Ticket | undefined {
  const latest = Date.parse(heard.trigger.at) + 1000;
  return subscribers.find((ticket) => latest <= (ticket.stop?.at ?? 0) && wakes(ticket, heard));
}

/** The tickets whose thread this is, as opposed to those that only follow it. */
export function carriedBy(thread: ThreadId, subscribers: readonly Ticket[]): Ticket[] {
  return subscribers.filter((ticket) =>
    ticket.subscriptions.some((subscription) => subscription.thread === thread && !subscription.followed),
  );
}

// Hands a trigger to a ticket. Which ticket gets it is decided in dispatch-trigger.ts.

export type Dispatched = Pick<Treatment, 'disposition' | 'reason'>;

export const heldBy = (tickets: readonly string[]): Dispatched => ({
  disposition: 'given',
  reason: `Given to ${tickets.join(', ')}, to act on.`,
});

/** Says whether the ticket now holds it. */
export async function offerTo(tx: Tx, ticket: string, heard: TriggerEvent): Promise<boolean> {
  const { id } = heard.trigger;
  const { holdings } = await apply(tx, ticket, heard.route === 'given' ? `${id}/given` : id, heard);
  return holdings.some((holding) => holding.trigger === id);
}

export async function toTriggerEvent(
  tx: Tx,
  row: TriggerRow,
  standing: Standing,
  route: TriggerEvent['route'],
): Promise<TriggerEvent> {
  const { body: trigger } = row;
  const thread = await findThread(tx.db, trigger.thread);
  const { author, pull } = thread ? asAsked(thread, row) : {};
  const fromAuthor = trigger.kind === 'message' && author !== undefined && samePerson(trigger.sender, author);
  const anyoneWakes = (await policyInForce(tx.db)).policy.wake === 'anyone';
  const isRepliedTo = (await workerReplyTo(tx.db, trigger)) && { isRepliedTo: true };
  return { kind: 'heard', trigger, pull, standing, fromAuthor, anyoneWakes, route, ...isRepliedTo };
}

/** A fork's author may have pushed since the request, and what they pushed is not what the person asked about. */
export function asAsked(thread: Thread, { pull_head: head }: TriggerRow): Thread {
  return thread.pull?.fork && head ? { ...thread, pull: { ...thread.pull, head } } : thread;
}

/** Gives a ticket what was treated on a thread before it listened there. Requests keep their own Evals. */
export async function replayThreadTo(
  tx: Tx,
  ticket: string,
  thread: string,
  afterSeq: number,
): Promise<void> {
  for (const row of await treatedSince(tx.db, thread, afterSeq)) {
    if (row.disposition === 'command') continue;
    const { body: trigger, standing } = row;
    const isRequest = trigger.kind === 'message' && trigger.addressee === 'steward' && standing === 'allowed';
    const isFree = trigger.kind !== 'message' || (!isRequest && !(await isSpokenFor(tx.db, row.id)));
    const heard = await toTriggerEvent(tx, row, standing ?? 'nobody', isFree ? 'subscription' : 'context');
    if (!(await offerTo(tx, ticket, heard))) continue;
    await voidEvals(tx, [row.id], `${ticket} holds it.`);
    await treatTrigger(tx, row.id, heldBy([ticket]));
  }
}
