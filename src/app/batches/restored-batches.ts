import { withdrawMember } from '../../ledger/advance-batches.ts';
import { membersOf } from '../../ledger/batch-members.ts';
import { batchesIn, pauseBatch } from '../../ledger/batches.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { unannouncedPulls } from '../../ledger/unrecorded.ts';

/**
 * A batch may have gone on, or been stopped, after the backup was made. So it waits for a person, and leaves out each
 * repository that has a pull request which it may have opened.
 */
export async function pauseRestoredBatches(tx: Tx): Promise<void> {
  const batches = await batchesIn(tx.db, 'running', 'paused');
  if (batches.length === 0) return;
  const forgotten = await unannouncedPulls(tx.db);
  for (const { id } of batches) {
    for (const member of await membersOf(tx.db, id)) {
      if (member.ticket || (member.state !== 'waiting' && member.state !== 'judging')) continue;
      const pull = forgotten.get(member.repository);
      if (pull)
        await withdrawMember(tx, member, 'skipped', `Steward opened ${pull} after the backup was made.`);
      else if (member.state === 'judging')
        await withdrawMember(tx, member, 'waiting', 'The ledger was restored.');
    }
    await pauseBatch(tx, id, 'restored');
  }
}
