import { isHeld } from '../../domain/inbox.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Reduction } from '../../domain/reduce-ticket.ts';
import type { Address, ThreadId } from '../../domain/thread.ts';
import type { Ticket, Unread } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordMessage } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import { voidEvals, voidUndecided } from '../../ledger/evals.ts';
import { mostAnswers } from '../../ledger/stamps.ts';
import { currentTicket, readSubscribers } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { type TriggerRow, triggersAmong } from '../../ledger/triggers.ts';
import { carriedBy } from '../triage/subscribers.ts';

const unreadListed = 10;

export interface StopOrder {
  readonly by: string;
  /** The message that asked for it, and where to answer. The operator's stop has neither. */
  readonly message?: TriggerRow;
  readonly to?: Address;
  /** Whatever was written before this time starts nothing. By default it is the message's time, or now. */
  readonly at?: number;
}

/** Every stop, from wherever it comes. Nothing that was written before it goes on to start new work. */
export async function stopTicket(
  tx: Tx,
  id: string,
  eventId: string | undefined,
  order: StopOrder,
): Promise<Reduction> {
  const { by, message, to } = order;
  const ticket = await currentTicket(tx, id);
  const reason = `${by} said stop before it was decided.`;
  const calledOff = ticket.inbox.filter(isHeld).map((input) => input.id);
  await voidEvals(tx, calledOff, reason);
  const threads = new Set([...(message ? [message.thread] : []), ...(await unsharedThreads(tx, ticket))]);
  for (const thread of threads)
    calledOff.push(...(await voidUndecided(tx, thread, message?.seq ?? Number.MAX_SAFE_INTEGER, reason)));

  const others = calledOff.filter((trigger) => trigger !== message?.id);
  const unread = await describeUnread(tx.db, others, (to ?? ticket.origin).thread);
  const at = order.at ?? (message ? Date.parse(message.body.at) : tx.now);
  const stopped = await apply(tx, id, eventId, { kind: 'stop', by, to, at, trigger: message?.id, unread });
  if (stopped.refusal === undefined && message?.body.kind === 'message')
    await recordMessage(tx, message.body, { action: 'stop', ticket: id });
  return stopped;
}

/** On a thread that another open ticket shares, an undecided request may be meant for that one. */
async function unsharedThreads(tx: Tx, ticket: Ticket): Promise<ThreadId[]> {
  const threads: ThreadId[] = [];
  for (const { thread } of ticket.subscriptions) {
    const open = carriedBy(thread, await readSubscribers(tx, thread)).filter(({ outcome }) => !outcome);
    if (open.length === 1 && open[0]?.id === ticket.id) threads.push(thread);
  }
  return threads;
}

async function describeUnread(
  db: Db,
  ids: readonly string[],
  notified: ThreadId,
): Promise<Unread | undefined> {
  if (ids.length === 0) return undefined;
  const first = (await triggersAmong(db, ids.slice(0, unreadListed))).flatMap(({ body }) => {
    if (body.kind !== 'message') return [];
    const text = body.thread === notified ? oneLine(body.text, 80) : undefined;
    return [{ by: body.sender.login, url: body.url, text }];
  });
  return { count: ids.length, first, ids: ids.slice(0, mostAnswers) };
}
