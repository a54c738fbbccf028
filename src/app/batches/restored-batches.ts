import { withdrawMember } from '../../ledger/advance-batches.ts';
import { readMembers } from '../../ledger/batch-members.ts';
import { batchesIn, pauseBatch } from '../../ledger/batches.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { type UnannouncedPull, unannouncedPulls } from '../../ledger/unrecorded.ts';
import type { AppContext } from '../context.ts';
import { firingDescribedIn } from '../schedules/earlier-work.ts';

/** The forgotten pull requests that a batch may have opened. A schedule's says in its description whose it is. */
export async function possibleBatchPulls({ ledger, repositories }: AppContext): Promise<UnannouncedPull[]> {
  if ((await batchesIn(ledger.db, 'running', 'paused')).length === 0) return [];
  const possible: UnannouncedPull[] = [];
  for (const pull of await unannouncedPulls(ledger.db)) {
    if (!pull.repository) continue;
    const { forge } = repositories.of(pull.repository);
    // One that cannot be read may be the batch's.
    if (!firingDescribedIn(await forge.read(pull.thread).catch(() => undefined))) possible.push(pull);
  }
  return possible;
}

/**
 * A batch may have gone on, or been stopped, after the backup was made. So it waits for a person, and leaves out each
 * repository that has a pull request which it may have opened.
 */
export async function pauseRestoredBatches(tx: Tx, pulls: readonly UnannouncedPull[]): Promise<void> {
  for (const { id } of await batchesIn(tx.db, 'running', 'paused')) {
    for (const member of await readMembers(tx.db, id)) {
      if (member.ticket || (member.state !== 'waiting' && member.state !== 'judging')) continue;
      const urls = pulls.filter(({ repository }) => repository === member.repository).map(({ url }) => url);
      const opened = `Steward opened ${urls.join(' and ')} after the backup was made.`;
      if (urls.length > 0) await withdrawMember(tx, member, 'skipped', opened);
      else if (member.state === 'judging')
        await withdrawMember(tx, member, 'waiting', 'The ledger was restored.');
    }
    await pauseBatch(tx, id, 'restored');
  }
}
