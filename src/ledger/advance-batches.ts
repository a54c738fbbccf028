// Begins a batch's members as there is room. It runs in the transaction that made the room, so each begins once.
import { batchesShareReached } from '../domain/batch-words.ts';
import {
  isOpen,
  mostJudgedAtOnce,
  memberProgress,
  type RequestBatch,
  roomIn,
  batchState,
} from '../domain/batch.ts';
import { whyUnserved } from '../domain/reply-templates.ts';
import { backgroundSlots } from '../domain/slots.ts';
import { newMessage, newThread } from '../platforms/operator/index.ts';
import { apply } from './apply-event.ts';
import {
  countMembers,
  type MemberRow,
  membersBeingJudged,
  moveMember,
  nextWaitingMember,
} from './batch-members.ts';
import { batchesIn, readBatch, requestOfBatch, storeBatchState } from './batches.ts';
import { reachedShareOfDay } from './caps.ts';
import { voidEvals } from './evals.ts';
import { findRepository } from './repositories.ts';
import { readCapacities } from './runners.ts';
import { settleThread } from './thread-repositories.ts';
import { type Tx, wakeWorkflow } from './transaction.ts';
import { readTrigger, reopenTrigger, storeMessage, storeThread, treatTrigger } from './triggers.ts';
import { batchAccount, readAccountUsage } from './usage.ts';

/** All that run are looked at, since they share the router. */
export async function advanceBatches(tx: Tx): Promise<void> {
  const running = (await batchesIn(tx.db, 'running')).map(({ id }) => id);
  for (const id of new Set([...running, ...tx.changedBatches])) await advance(tx, id);
  tx.changedBatches.clear();
}

async function advance(tx: Tx, id: string): Promise<void> {
  const { db } = tx;
  const stored = await readBatch(db, id);
  // An estimated cost can be replaced by less, so this pause also lifts by itself.
  const isSpent = ((await readAccountUsage(db, batchAccount(id))).cost ?? 0) >= stored.budget;
  const otherPause = stored.pause === 'budget' ? null : stored.pause;
  const batch = { ...stored, pause: otherPause ?? (isSpent ? 'budget' : null) } satisfies RequestBatch;
  if (batch.state !== 'stopped' && !batch.pause) await beginMembers(tx, batch);
  const counts = (await countMembers(db, [id]))(id);
  const next = { ...batch, state: batchState(batch, counts) };
  await storeBatchState(tx, next, isOpen(next, counts));
}

async function beginMembers(tx: Tx, batch: RequestBatch): Promise<void> {
  const { db } = tx;
  const counts = (await countMembers(db, [batch.id]))(batch.id);
  let room = roomIn(batch, counts, backgroundSlots(await readCapacities(tx)));
  for (
    let member = await nextWaitingMember(db, batch.id);
    member && room > 0;
    member = await nextWaitingMember(db, batch.id, member.position)
  ) {
    if (await skipIfUnserved(tx, member)) continue;
    const reached = await reachedShareOfDay(tx, member.repository);
    if (reached) {
      if (!member.detail)
        await moveMember(tx, member, { state: 'waiting', detail: batchesShareReached(reached.spent) });
      // A repository's own cap holds up no other.
      if (reached.repository) continue;
      return;
    }
    if (member.ticket) await retryMember(tx, batch, member, member.ticket);
    else if ((await membersBeingJudged(db)).length < mostJudgedAtOnce) await askIn(tx, batch, member);
    else return;
    room -= 1;
  }
}

/** The request is the operator's, on a thread of its own, and goes through the gate and the router like any other. */
async function askIn(tx: Tx, { id, title, sender }: RequestBatch, member: MemberRow): Promise<void> {
  const judging = { state: 'judging', detail: null } as const;
  const earlier = member.trigger ? await readTrigger(tx.db, member.trigger) : undefined;
  // One that was called off loses its text to `keepRecords`, and is then made anew.
  if (earlier && !earlier.is_expired) {
    await reopenTrigger(tx, earlier, { state: 'new', standing: 'allowed' });
    return moveMember(tx, member, judging);
  }
  const thread = newThread(title, sender);
  const message = newMessage(thread.id, await requestOfBatch(tx.db, id), tx.now, sender);
  await storeThread(tx, thread);
  await storeMessage(tx, message, null);
  await settleThread(tx, thread.id, member.repository);
  wakeWorkflow(tx, 'thread', thread.id);
  await moveMember(tx, member, judging, { trigger: message.id });
}

async function retryMember(tx: Tx, batch: RequestBatch, member: MemberRow, id: string): Promise<void> {
  const { ticket } = await apply(tx, id, undefined, { kind: 'retry', by: batch.id, text: batch.retryNote });
  await moveMember(tx, member, memberProgress(ticket));
}

/** Says whether its repository is archived or gone. */
export async function skipIfUnserved(tx: Tx, member: MemberRow): Promise<boolean> {
  const repository = await findRepository(tx.db, member.repository);
  if (repository?.state !== 'archived' && repository?.state !== 'gone') return false;
  await withdrawMember(tx, member, 'skipped', whyUnserved(repository));
  return true;
}

/** Calls off its request, unless that has become a ticket. */
export async function withdrawMember(
  tx: Tx,
  member: MemberRow,
  state: 'waiting' | 'skipped' | 'stopped',
  reason: string,
): Promise<void> {
  if (member.trigger && !member.ticket) {
    await voidEvals(tx, [member.trigger], reason);
    await treatTrigger(tx, member.trigger, { disposition: 'filtered', reason });
  }
  await moveMember(tx, member, { state, detail: state === 'stopped' ? null : reason });
}
