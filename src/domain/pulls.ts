import type { Thread } from './thread.ts';
import type { Pull, Ticket } from './ticket.ts';

/** A pull request of the ticket's own outranks one that it was only asked on. */
function deciding(ticket: Ticket): Pull[] {
  const current = ticket.pulls.filter((pull) => !pull.past);
  const own = current.filter((pull) => pull.openedByTicket);
  return own.length > 0 ? own : current;
}

/** No person looks after it, so all that happens on it is the ticket's business. */
export function isStewards(pull: Pull): boolean {
  return pull.openedByTicket || pull.inherited === true;
}

export function openPull(ticket: Ticket): Pull | undefined {
  return deciding(ticket).findLast((pull) => pull.state === 'open');
}

/**
 * The tip that a delivery may replace, as by a squash or a rebase: the one that Steward last knew as its own, and only
 * in work that a person set off.
 */
export function replaceableTip(ticket: Ticket): string | undefined {
  const pull = openPull(ticket);
  return pull && isStewards(pull) && ticket.asker ? (pull.delivered?.commit ?? pull.head) : undefined;
}

/** The pull request whose closing ended the ticket, though a message has since moved it to a branch that came to nothing. */
export function leftPull({ outcome, pulls }: Ticket): Pull | undefined {
  if (outcome !== 'closed' || pulls.some((pull) => !pull.past)) return undefined;
  const own = pulls.filter((pull) => pull.openedByTicket);
  return own.toSorted((a, b) => a.number - b.number).at(-1);
}

/** A stopped ticket hears nothing more of its pull request. Its own push or merge it knows before any poll. */
export function asLastPolled({ subscriptions }: Ticket, pull: Pull, thread: Thread | undefined): Pull {
  const deleted = subscriptions.some((known) => known.thread === pull.thread && known.trouble === 'deleted');
  const polled = pull.state === 'merged' || deleted ? undefined : thread?.pull;
  return polled && polled.state !== pull.state ? { ...pull, head: polled.head, state: polled.state } : pull;
}

/** Once they have all closed, the last to close decides. `pulls` is kept in the order of their last change. */
export function pullOutcome(ticket: Ticket): 'merged' | 'closed' | undefined {
  const state = (openPull(ticket) ?? deciding(ticket).at(-1))?.state;
  return state === 'open' ? undefined : state;
}
