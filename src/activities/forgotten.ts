// After a restore, tickets go on from where their own posts show them to have got.
import type { CaughtUp } from '../domain/events.ts';
import { isHeld } from '../domain/inbox.ts';
import { openPull } from '../domain/pulls.ts';
import type { PullRequest, Thread } from '../domain/thread.ts';
import type { Ticket } from '../domain/ticket.ts';
import { apply } from '../ledger/applying.ts';
import type { Db } from '../ledger/database.ts';
import { outgoingKey } from '../ledger/keys.ts';
import { currentTicket, findTicket } from '../ledger/tickets.ts';
import type { Tx } from '../ledger/transaction.ts';
import { findThread, readTrigger } from '../ledger/triggers.ts';
import {
  answerTo,
  forgottenTicketOn,
  newestPullOf,
  takeUnapplied,
  type UnrecordedPost,
  unrecordedWithKey,
} from '../ledger/unrecorded.ts';

/** Called once a source has been read to its end, so that each ticket's last post is known. */
export async function catchUpTickets(tx: Tx): Promise<void> {
  const byTicket = new Map<string, UnrecordedPost[]>();
  for (const post of await takeUnapplied(tx.db)) {
    if (post.ticket) byTicket.set(post.ticket, [...(byTicket.get(post.ticket) ?? []), post]);
  }
  for (const [id, posts] of byTicket) {
    if (!(await findTicket(tx.db, id)) || posts.every(({ kind }) => kind === 'acknowledgement')) continue;
    await apply(tx, id, undefined, await catchingUp(tx.db, await currentTicket(tx, id), posts));
    const stop = posts.find(({ kind }) => kind === 'stopped');
    if (stop) await apply(tx, id, undefined, { kind: 'stop', by: 'a person', at: stop.at, silent: true });
  }
}

async function catchingUp(db: Db, ticket: Ticket, posts: readonly UnrecordedPost[]): Promise<CaughtUp> {
  const answered: string[] = [];
  for (const { id } of ticket.inbox.filter(isHeld)) {
    if (await answerTo(db, (await readTrigger(db, id)).body)) answered.push(id);
  }
  const restings = posts.flatMap(({ kind, text }) =>
    kind === 'result' || kind === 'question' || kind === 'blocked' || kind === 'failed'
      ? [{ kind, text }]
      : [],
  );
  const tracked = openPull(ticket);
  const own = await newestPullOf(db, ticket.id);
  const isPast = ticket.pulls.some(({ thread, past }) => past && thread === own?.thread);
  const pull = own && !isPast ? own : tracked && (await findThread(db, tracked.thread))?.pull;
  const hasResult = restings.some(({ kind }) => kind === 'result');
  return { kind: 'caughtUp', answered, last: restings.at(-1), pull: hasResult ? pull : undefined };
}

/** The ticket that a request had been acknowledged as, and the branch that it had pushed, before both were forgotten. */
export async function formerTicket(
  db: Db,
  acknowledgement: string,
): Promise<{ id: string; branch?: string } | undefined> {
  const id = (await unrecordedWithKey(db, await outgoingKey(db, acknowledgement)))?.ticket;
  if (!id || (await findTicket(db, id))) return undefined;
  return { id, branch: (await newestPullOf(db, id))?.branch };
}

/** The open pull request of a forgotten ticket of this thread, for the ticket that takes its place. */
export async function orphanedPull(db: Db, { id }: Thread): Promise<PullRequest | undefined> {
  const ticket = await forgottenTicketOn(db, id);
  const pull = ticket === undefined ? undefined : await newestPullOf(db, ticket);
  return pull?.state === 'open' ? pull : undefined;
}
