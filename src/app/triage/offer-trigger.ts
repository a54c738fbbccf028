// Hands a trigger to a ticket. Which ticket gets it is decided in dispatch-trigger.ts.
import type { TriggerEvent } from '../../domain/events.ts';
import { samePerson, type Standing } from '../../domain/person.ts';
import type { Thread } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { voidEvals } from '../../ledger/evals.ts';
import { isSpokenFor } from '../../ledger/holdings.ts';
import { policyOnThread } from '../../ledger/thread-repositories.ts';
import type { Tx } from '../../ledger/transaction.ts';
import {
  findThread,
  treatedSince,
  type Treatment,
  treatTrigger,
  type TriggerRow,
} from '../../ledger/triggers.ts';
import { answerTo, workerReplyTo } from '../../ledger/unrecorded.ts';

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
  const anyoneWakes = (await policyOnThread(tx.db, trigger.thread)).policy.wake === 'anyone';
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
    const isFree = trigger.kind !== 'message' || (!isRequest && !(await isDealtWith(tx.db, trigger)));
    const heard = await toTriggerEvent(tx, row, standing ?? 'nobody', isFree ? 'subscription' : 'context');
    if (!(await offerTo(tx, ticket, heard))) continue;
    await voidEvals(tx, [row.id], `${ticket} holds it.`);
    await treatTrigger(tx, row.id, heldBy([ticket]));
  }
}

/** Replays each thread that the ticket has begun to listen on. */
export async function replayNewThreads(tx: Tx, before: Ticket, after: Ticket): Promise<void> {
  for (const { thread } of after.subscriptions) {
    if (!before.subscriptions.some((known) => known.thread === thread))
      await replayThreadTo(tx, after.id, thread, 0);
  }
}

async function isDealtWith(db: Db, message: Message): Promise<boolean> {
  return (await isSpokenFor(db, message.id)) || (await answerTo(db, message)) !== undefined;
}
