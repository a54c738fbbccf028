// Which of a thread's tickets a trigger concerns.
import type { TriggerEvent } from '../../domain/events.ts';
import { revives, wakes } from '../../domain/rules/triggers.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { ticketsNamed } from '../../intake/commands.ts';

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
