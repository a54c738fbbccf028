// After a restore, tickets go on from where their own posts show them to have got.
import type { CaughtUp } from '../../domain/events.ts';
import { isHeld } from '../../domain/inbox.ts';
import { openPull } from '../../domain/pulls.ts';

import { announcedCommit, pullFound } from '../../domain/reply-templates.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Address, PullRequest, Thread } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';

import type { Ledger } from '../../ledger/ledger.ts';
import { addReply, addSentReply } from '../../ledger/receipts.ts';
import { outgoingKey, triggerTag } from '../../ledger/stamps.ts';
import { currentTicket, findTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { findThread, readTrigger } from '../../ledger/triggers.ts';
import {
  answerTo,
  comesToRest,
  readForgottenPosts,
  forgottenTicketsOn,
  isReusedId,
  findNewestPull,
  takeUnapplied,
  type UnrecordedPost,
  unrecordedWithKey,
  workerReplyTo,
} from '../../ledger/unrecorded.ts';
import { replayNewThreads } from '../triage/offer-trigger.ts';
import { plansAmong, recordPlanNotices } from './forgotten-plans.ts';

/** Called once a source has been read to its end, so that each ticket's last post is known. */
export async function catchUpTickets(tx: Tx): Promise<void> {
  const byTicket = new Map<string, UnrecordedPost[]>();
  for (const post of await takeUnapplied(tx.db)) {
    if (post.ticket) byTicket.set(post.ticket, [...(byTicket.get(post.ticket) ?? []), post]);
  }
  for (const [id, posts] of byTicket) {
    if (!(await findTicket(tx.db, id)) || posts.every(({ kind }) => kind === 'acknowledgement')) continue;
    await catchUpTicket(tx, id, posts);
  }
}

/** A ticket that is taken up again under its former id learns of a pull request that was found before it was. */
export async function catchUpFormerTicket(tx: Tx, id: string): Promise<void> {
  const pulls = (await readForgottenPosts(tx.db, id)).filter(({ kind }) => kind === 'pull');
  if (pulls.length > 0) await catchUpTicket(tx, id, pulls);
}

async function catchUpTicket(tx: Tx, id: string, posts: readonly UnrecordedPost[]): Promise<void> {
  // A pull request may be found after the posts that tell of it, which then count again.
  const hasNewPull = posts.some(({ kind }) => kind === 'pull');
  const known = hasNewPull ? await readForgottenPosts(tx.db, id) : posts;
  await recordPlanNotices(tx, await currentTicket(tx, id), known);
  const before = await currentTicket(tx, id);
  const event = await catchingUp(tx.db, before, known, hasNewPull);
  const { ticket, refusal } = await apply(tx, id, undefined, event);
  if (hasNewPull && event.pull && refusal === undefined) await announce(tx, ticket, event.pull, known);
  // What was written on its pull request may have been routed while no ticket listened there.
  await replayNewThreads(tx, before, ticket);
  const stop = posts.find(({ kind }) => kind === 'stopped');
  if (stop) await stopAgain(tx, id, stop);
}

async function stopAgain(tx: Tx, ticket: string, { at, url }: UnrecordedPost): Promise<void> {
  const { refusal } = await apply(tx, ticket, undefined, { kind: 'stop', by: 'a person', at, silent: true });
  if (refusal !== undefined) return;
  const detail = "The ledger had forgotten this stop, and learnt of it from Steward's notice.";
  await recordAct(
    { ...tx, now: at },
    { who: 'unknown', way: 'unknown' },
    { action: 'stop', ticket, detail, url },
  );
}

/** The ledger was lost between opening a pull request and saying so. */
async function announce(
  tx: Tx,
  ticket: Ticket,
  pull: PullRequest,
  posts: readonly UnrecordedPost[],
): Promise<void> {
  if (posts.some(({ text }) => text.includes(`${pull.url} `))) return;
  const reply = { kind: 'result', to: ticket.origin, text: pullFound(ticket, pull), answers: [] } as const;
  await addReply(tx, `${ticket.id}/found/${pull.thread}`, reply, { ticket: ticket.id });
}

async function catchingUp(
  db: Db,
  ticket: Ticket,
  posts: readonly UnrecordedPost[],
  hasNewPull: boolean,
): Promise<CaughtUp> {
  const answered: string[] = [];
  const repliedTo: string[] = [];
  for (const { id } of ticket.inbox.filter(isHeld)) {
    const { body } = await readTrigger(db, id);
    if (await answerTo(db, body)) answered.push(id);
    else if (await workerReplyTo(db, body)) repliedTo.push(id);
  }
  const restings = posts.flatMap(({ kind, text }) =>
    kind === 'result' || kind === 'question' || kind === 'approval' || kind === 'blocked' || kind === 'failed'
      ? [{ kind, text }]
      : [],
  );
  const tracked = openPull(ticket);
  const own = await findNewestPull(db, ticket.repository, ticket.id);
  const isPast = ticket.pulls.some(({ thread, past }) => past && thread === own?.thread);
  const pull = own && !isPast ? own : tracked && (await findThread(db, tracked.thread))?.pull;
  const hasResult = hasNewPull || restings.some(({ kind }) => kind === 'result');
  const opened =
    hasNewPull && pull ? ({ kind: 'result', text: pullFound(ticket, pull) } as const) : undefined;
  // Taken for a result with no pull request, it would end the ticket. It comes to rest once that is read.
  const isUnread = !pull && restings.some(({ text }) => announcedCommit(text));
  return {
    kind: 'caughtUp',
    answered,
    repliedTo,
    last: isUnread ? undefined : (restings.at(-1) ?? opened),
    ...plansAmong(ticket, posts, pull),
    hasReviewed: posts.at(-1)?.kind === 'review',
    pull: hasResult ? pull : undefined,
  };
}

/** The ticket that a request had been acknowledged as, and the branch that it had pushed, before both were forgotten. */
export async function formerTicket(
  db: Db,
  repository: RepositoryKey,
  acknowledgement: string,
): Promise<{ id: string; branch?: string } | undefined> {
  const id = (await unrecordedWithKey(db, await outgoingKey(db, acknowledgement)))?.ticket;
  if (!id || isReusedId(id) || (await findTicket(db, id))) return undefined;
  return { id, branch: (await findNewestPull(db, repository, id))?.branch };
}

/** The open pull request of a forgotten ticket of this thread, for the ticket that takes its place. */
export async function orphanedPull(
  db: Db,
  repository: RepositoryKey,
  { id }: Thread,
): Promise<PullRequest | undefined> {
  for (const ticket of await forgottenTicketsOn(db, id)) {
    const pull = await findNewestPull(db, repository, ticket);
    if (pull?.state === 'open') return pull;
  }
  return undefined;
}

/**
 * The worker's last reply to a message, or to none, from the turn that was under way when the ledger was lost.
 * It is given a receipt, so that the resumed worker can edit it.
 */
export async function recoverReply(
  ledger: Ledger,
  ticket: Ticket,
  to: Address,
  message: string | undefined,
): Promise<{ receipt: string; text: string } | undefined> {
  if (!ticket.notes.some(({ kind }) => kind === 'interrupted' || kind === 'start')) return undefined;
  const posts = await readForgottenPosts(ledger.db, ticket.id);
  const post = posts
    .slice(posts.findLastIndex(({ kind }) => comesToRest(kind)) + 1)
    .filter(({ kind, thread }) => kind === 'answer' && thread === to.thread)
    .findLast(({ answers }) =>
      message ? answers?.includes(triggerTag(message, to.thread)) : answers === '',
    );
  if (!post) return undefined;
  const { url, text } = post;
  const receipt = `${ticket.id}/forgotten/${url}`;
  const isNew = await ledger.transact((tx) =>
    addSentReply(tx, receipt, ticket.id, { kind: 'answer', to, text }, url),
  );
  return isNew ? { receipt, text } : undefined;
}
