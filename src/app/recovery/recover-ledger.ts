import { existsSync } from 'node:fs';
import type { Settings } from '../../config/index.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { ownRunner } from '../../domain/slots.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused, readFact, writeFact } from '../../ledger/facts.ts';
import { grantSlots } from '../../ledger/finish-transaction.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { readPosition } from '../../ledger/triggers.ts';
import type { Forge } from '../../platforms/forge.ts';
import { reissueWork } from '../scheduling/runner-registry.ts';

/** Threads are known by number, so a ledger would answer strangers if it were pointed at another repository. */
export async function bindToRepository(
  db: Db,
  forge: Pick<Forge, 'repository' | 'repositoryId'>,
  { stateDir }: Settings,
): Promise<void> {
  const bound = await readFact(db, 'repositoryId');
  if (bound !== undefined && bound !== forge.repositoryId) {
    throw new SetupError(
      'settings',
      `${stateDir} holds the records of ${(await readFact(db, 'repository')) ?? ''}, and ${forge.repository} is ` +
        'another repository. Give each repository its own stateDir.',
    );
  }
  await writeFact(db, 'repositoryId', forge.repositoryId);
  await writeFact(db, 'repository', forge.repository);
}

/** A ledger that has read the forge, with no mirror beside it, is a copy that was put into a new state directory. */
export async function noticeRestore(db: Db, forge: string, mirror: string): Promise<void> {
  if (existsSync(mirror) || !(await readPosition(db, forge))) return;
  await writeFact(db, 'backedUpAt', String(Date.now()));
  await writeFact(db, 'workflowVersion', undefined);
}

export function recoverTickets(ledger: Ledger): Promise<void> {
  return ledger.transact(async (tx) => {
    await reissueWork(tx, ownRunner, (await readFact(tx.db, 'stoppedAt')) === undefined);
    await writeFact(tx.db, 'stoppedAt', undefined);
    // maxWorkers may have been raised.
    await grantSlots(tx, await isPaused(tx.db));
  });
}
