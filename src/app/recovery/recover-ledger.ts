import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import pRetry from 'p-retry';
import { messageOf } from '../../domain/message-of.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { ownRunner } from '../../domain/slots.ts';
import type { Db } from '../../ledger/database.ts';
import { readFact, writeFact } from '../../ledger/facts.ts';
import { grantSlots } from '../../ledger/grant-slots.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { notifyAllReceivers } from '../../ledger/notifications.ts';
import { forgetWorkersWords } from '../../ledger/progress.ts';
import { forgetBoots } from '../../ledger/runners.ts';
import { expectReadBy, readPosition } from '../../ledger/triggers.ts';
import { pauseRestoredBatches, possibleBatchPulls } from '../batches/restored-batches.ts';
import { revokeRestoredTokens } from '../commands/tokens.ts';
import type { AppContext } from '../context.ts';
import { reissueWork } from '../scheduling/runner-registry.ts';
import { AccountPolls, ForgeUnread } from '../triage/poll-account.ts';
import { pollOnce, type PollOptions, staleAfter } from '../triage/poll-once.ts';
import { accountRow } from '../triage/survey-account.ts';
import { catchUpTickets } from './catch-up-tickets.ts';
import { lookForForgottenPulls } from './forgotten-pulls.ts';

/** A ledger that has read the forge, with no mirror beside it, is a copy that was put into a new state directory. */
export async function noticeRestore(db: Db, forge: string, mirrors: readonly string[]): Promise<void> {
  if (mirrors.some((dir) => existsSync(dir)) || !(await hasRead(db, forge))) return;
  await writeFact(db, 'backedUpAt', String(Date.now()));
  await writeFact(db, 'workflowVersion', undefined);
}

/** A ledger of 0.1.0 has no row for the account. */
async function hasRead(db: Db, forge: string): Promise<boolean> {
  return ((await readPosition(db, accountRow(forge))) ?? (await readPosition(db, forge))) !== undefined;
}

export function recoverTickets(ledger: Ledger): Promise<void> {
  return ledger.transact(async (tx) => {
    await reissueWork(tx, ownRunner, (await readFact(tx.db, 'stoppedAt')) === undefined);
    await writeFact(tx.db, 'stoppedAt', undefined);
    // maxWorkers may have been raised.
    await grantSlots(tx);
  });
}

/**
 * Reads each source to its end before anything is done, since it may show that the ledger has forgotten something.
 * A source's first poll reads no history, so only what is written after it will be seen.
 */
export async function readAllSources(app: AppContext, signal: AbortSignal): Promise<void> {
  const { ledger } = app;
  const backedUpAt = await readFact(ledger.db, 'backedUpAt');
  const isRestored = backedUpAt !== undefined;
  if (isRestored) {
    await ledger.transact((tx) => revokeRestoredTokens(tx, Number(backedUpAt)));
    await writeFact(ledger.db, 'since', String(Date.now()));
    await forgetWorkersWords(ledger.db);
    await forgetBoots(ledger.db);
  }
  const tries = { retries: isRestored ? 5 : 1, minTimeout: 250, signal };
  async function readToEnd(poll: (options: PollOptions) => Promise<boolean>): Promise<void> {
    const next = (): Promise<boolean> =>
      poll({ key: randomUUID(), readsHints: false, isStarting: true, signal });
    while (await pRetry(next, tries));
  }
  for (const account of app.accounts.values()) {
    const isNew = !(await hasRead(ledger.db, account.name));
    const polls = AccountPolls.of(account);
    try {
      await readToEnd(async (options) => (await polls.poll(app, { ...options, needsAll: isRestored })).more);
    } catch (error) {
      // Any other trouble shows as a problem, and the work goes on.
      if (!isRestored && (!isNew || account.isAwaited)) continue;
      const place = error instanceof ForgeUnread ? error.place : account.name;
      const reason = app.redact(messageOf(error));
      throw new SetupError('machine', `Cannot read from ${place}: ${reason} Run \`steward doctor\`.`);
    }
  }
  for (const source of app.sources.values()) {
    if (source.hostsRepository || !Number.isFinite(source.pollInterval)) continue;
    await expectReadBy(ledger.db, source.name, staleAfter(source, Date.now()));
    // Trouble shows as a problem at the next poll.
    await readToEnd((options) => pollOnce(app, source, options)).catch(() => undefined);
  }
  await pRetry(() => lookForForgottenPulls(app, isRestored), tries).catch((error: unknown) => {
    if (!isRestored) return;
    const reason = app.redact(messageOf(error));
    throw new SetupError(
      'machine',
      `Cannot look for the open tickets' pull requests: ${reason} Run \`steward doctor\`.`,
    );
  });
  const batchPulls = isRestored ? await possibleBatchPulls(app) : [];
  await ledger.transact(async (tx) => {
    await catchUpTickets(tx);
    if (isRestored) {
      await pauseRestoredBatches(tx, batchPulls);
      await notifyAllReceivers(tx, { kind: 'restored' });
    }
    await writeFact(tx.db, 'backedUpAt', undefined);
  });
}
