import { isReply } from '../../domain/receipt.ts';
import * as words from '../../domain/reply-templates.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { addReply, readTicketReceipts } from '../../ledger/receipts.ts';
import { allRivals, byRival, noteRival } from '../../ledger/second-steward.ts';
import { type StewardIdentity, triggerTag } from '../../ledger/stamps.ts';
import { readMandate, readSubscribers } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger, reopenTrigger, triggersWith } from '../../ledger/triggers.ts';
import {
  answeredAt,
  answerTo,
  cancelForeignPromises,
  comesToRest,
  type UnrecordedPost,
} from '../../ledger/unrecorded.ts';

// Two Stewards with one account on one repository would do each request twice, so the newer gives way.

/** `other` is absent if its post has no stamp, as an older version's has not. */
export async function meetRival(
  tx: Tx,
  repository: RepositoryKey,
  post: UnrecordedPost,
  self: StewardIdentity,
  other: StewardIdentity | undefined,
): Promise<void> {
  const isOlder = !other || (other.since - self.since || other.startedAt - self.startedAt) < 0;
  const isFirstSight = !(await allRivals(tx.db)).has(repository);
  await noteRival(tx.db, repository, { url: post.url, seenAt: tx.now, isOlder });

  let hasSpoken = false;
  for (const ticket of await readSubscribers(tx, post.thread)) {
    const isShared = post.answers?.includes(
      triggerTag((await readMandate(tx.db, ticket.id)).trigger, post.thread),
    );
    if (!isShared) continue;
    if ((isOlder || comesToRest(post.kind)) && (await hasOnlyAcknowledged(tx, ticket)))
      await apply(tx, ticket.id, undefined, { kind: 'stop', by: byRival, silent: true });
    hasSpoken ||= (await readTicketReceipts(tx.db, ticket.id)).some(
      ({ state, withdrawn }) => state === 'sent' || !withdrawn,
    );
  }
  // The other one learns of this one only from a post.
  if (isFirstSight && !hasSpoken && post.text !== words.secondSteward) {
    const notice = { kind: 'answer', to: { thread: post.thread }, text: words.secondSteward } as const;
    await addReply(tx, `rival/${post.url}/${self.startedAt}`, notice, { duringPause: true });
  }
}

async function hasOnlyAcknowledged({ db }: Tx, { id, claim }: Ticket): Promise<boolean> {
  const said = (await readTicketReceipts(db, id)).map(({ content }) => content).filter(isReply);
  return claim === null && !said.some(({ kind }) => comesToRest(kind));
}

/** The other Steward has been stopped, so what it had only promised falls to this one. False if there was no other. */
export async function settleRival(tx: Tx): Promise<boolean> {
  const { db } = tx;
  const rivals = await allRivals(db);
  if (rivals.size === 0) return false;
  for (const repository of rivals.keys()) await noteRival(db, repository, undefined);

  for (const post of await cancelForeignPromises(db)) {
    // These are treated afresh, and filtered again if the other had finished them.
    for (const row of await triggersWith(db, 'thread', post.thread))
      if (row.reason === answeredAt(post)) await reopenTrigger(tx, row, { state: 'new', standing: null });

    for (const { id, stop } of await readSubscribers(tx, post.thread)) {
      const { trigger } = await readMandate(db, id);
      if (stop?.by !== byRival || !post.answers?.includes(triggerTag(trigger, post.thread))) continue;
      if (!(await answerTo(db, (await readTrigger(db, trigger)).body)))
        await apply(tx, id, undefined, { kind: 'reclaimed' });
    }
  }
  return true;
}
