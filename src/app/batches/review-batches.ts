import { skipIfUnserved } from '../../ledger/advance-batches.ts';
import { membersBeingJudged, moveMember } from '../../ledger/batch-members.ts';
import { batchesIn } from '../../ledger/batches.ts';
import type { Db } from '../../ledger/database.ts';
import { readEvals } from '../../ledger/evals.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger } from '../../ledger/triggers.ts';

/** For the sweep: what moves a batch with no change of a ticket, such as a failed Eval, a new day or a new runner. */
export async function reviewBatches(tx: Tx): Promise<void> {
  for (const member of await membersBeingJudged(tx.db)) {
    if (!member.trigger || (await skipIfUnserved(tx, member))) continue;
    const detail = await whyNoTicket(tx.db, member.trigger);
    if (detail !== undefined) await moveMember(tx, member, { state: 'failed', detail });
  }
  for (const { id } of await batchesIn(tx.db, 'running', 'paused')) tx.changedBatches.add(id);
}

/** Nothing while it may still get one. */
async function whyNoTicket(db: Db, trigger: string): Promise<string | undefined> {
  const { disposition, reason } = await readTrigger(db, trigger);
  if (disposition === null) return undefined;
  if (disposition !== 'judging') return reason ?? '';
  const last = (await readEvals(db, trigger)).at(-1);
  return last?.state === 'unavailable' ? `The router could not judge it: ${last.reason ?? ''}` : undefined;
}
