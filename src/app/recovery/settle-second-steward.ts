import { apply } from '../../ledger/apply-event.ts';
import { writeFact } from '../../ledger/facts.ts';
import { byRival, findRival } from '../../ledger/second-steward.ts';
import { tagOf } from '../../ledger/stamps.ts';
import { mandateOf, subscribersOf } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger, reopenTrigger, triggersWith } from '../../ledger/triggers.ts';
import { answeredAt, answerTo, cancelForeignPromises } from '../../ledger/unrecorded.ts';

/** The other Steward has been stopped, so what it had only promised falls to this one. False if there was no other. */
export async function settleRival(tx: Tx): Promise<boolean> {
  const { db } = tx;
  if (!(await findRival(db))) return false;
  await writeFact(db, 'rival', undefined);

  for (const post of await cancelForeignPromises(db)) {
    // These are treated afresh, and filtered again if the other had finished them.
    for (const row of await triggersWith(db, 'thread', post.thread))
      if (row.reason === answeredAt(post)) await reopenTrigger(tx, row, { state: 'new', standing: null });

    for (const { id, stop } of await subscribersOf(tx, post.thread)) {
      const { trigger } = await mandateOf(db, id);
      if (stop?.by !== byRival || !post.answers?.includes(tagOf(trigger))) continue;
      if (!(await answerTo(db, (await readTrigger(db, trigger)).body)))
        await apply(tx, id, undefined, { kind: 'reclaimed' });
    }
  }
  return true;
}
