import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import pRetry from 'p-retry';
import { messageOf } from '../../domain/message-of.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { ownRunner } from '../../domain/slots.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused, readFact, writeFact } from '../../ledger/facts.ts';
import { grantSlots } from '../../ledger/grant-slots.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { expectReadBy, readPosition } from '../../ledger/triggers.ts';
import type { AppContext } from '../context.ts';
import { reissueWork } from '../scheduling/runner-registry.ts';
import { pollOnce, staleAfter } from '../triage/poll-source.ts';
import { catchUpTickets } from './catch-up-tickets.ts';

/** A ledger that has read the forge, with no mirror beside it, is a copy that was put into a new state directory. */
export async function noticeRestore(db: Db, forge: string, mirrors: readonly string[]): Promise<void> {
  if (mirrors.some((dir) => existsSync(dir)) || !(await readPosition(db, forge))) return;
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

/**
 * Reads each source to its end before anything is done, since it may show that the ledger has forgotten something.
 * A source's first poll reads no history, so only what is written after it will be seen.
 */
export async function readAllSources(app: AppContext, signal: AbortSignal): Promise<void> {
  const { ledger } = app;
  const isRestored = (await readFact(ledger.db, 'backedUpAt')) !== undefined;
  if (isRestored) await writeFact(ledger.db, 'since', String(Date.now()));
  for (const source of app.sources.values()) {
    if (!Number.isFinite(source.pollInterval)) continue;
    await expectReadBy(ledger.db, source.name, staleAfter(source, Date.now()));
    const isNew = !(await readPosition(ledger.db, source.name));
    const tries = { retries: isRestored ? 5 : 1, minTimeout: 250, signal };
    const poll = (): Promise<boolean> =>
      pollOnce(app, source, { key: randomUUID(), readsHints: false, isStarting: true, signal });
    try {
      while (await pRetry(poll, tries));
    } catch (error) {
      // Any other trouble shows as a problem at the next poll, and the work goes on.
      if (!source.hostsRepository || !(isNew || isRestored)) continue;
      const reason = app.redact(messageOf(error));
      throw new SetupError('machine', `Cannot read from ${source.name}: ${reason} Run \`steward doctor\`.`);
    }
  }
  await ledger.transact(async (tx) => {
    await catchUpTickets(tx);
    await writeFact(tx.db, 'backedUpAt', undefined);
  });
}
