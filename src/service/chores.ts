import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { requesterReviewer, reviewLogins } from '../app/access/review-access.ts';
import type { AppContext } from '../app/context.ts';
import { evictMirrors, tidyDirectories } from '../app/scheduling/evict-directories.ts';
import { sweeper } from '../app/scheduling/sweep.ts';
import { statusInterval, updateStatusComments } from '../app/status/update-comments.ts';
import { expireTranscripts } from '../app/turns/transcripts.ts';
import type { Settings } from '../config/index.ts';
import { messageOf } from '../domain/message-of.ts';
import { expireRevokedTokens } from '../ledger/api-tokens.ts';
import { expireAuditEntries, expireFilteredTriggers, expireModelRequests } from '../ledger/expiry.ts';
import { expireFeed, feedKeptFor } from '../ledger/feed.ts';
import { expireKeys, keysKeptFor } from '../ledger/idempotency.ts';
import { catchUpStats } from '../ledger/stats.ts';
import type { TemporalSchedules } from '../temporal/schedules.ts';
import type { SourceWorkflows } from '../temporal/source-workflows.ts';

const minute = 60_000;
const hour = 60 * minute;

/** All that the service does by the clock. */
export function buildChores(
  app: AppContext,
  standing: SourceWorkflows,
  schedules: TemporalSchedules,
  { keepRecords, keepAudit, keepDirectories }: Settings,
): Chore[] {
  const { sweepInterval, accounts, ledger } = app;
  const pollIntervals = [...accounts.values()].map(({ pollInterval }) => pollInterval);
  async function expire(): Promise<void> {
    await expireTranscripts(app, Date.now() - keepRecords);
    await expireFilteredTriggers(ledger, Date.now() - keepRecords);
    // The stats read a ticket's models from these rows.
    await catchUpStats(ledger.db);
    await expireModelRequests(ledger, Date.now() - keepRecords);
    await expireAuditEntries(ledger, Date.now() - keepAudit);
    await expireRevokedTokens(ledger.db, Date.now() - keepRecords);
    await expireKeys(ledger.db, Date.now() - keysKeptFor);
    await expireFeed(ledger.db, Date.now() - feedKeptFor);
  }
  return [
    { name: 'signal overdue work', interval: sweepInterval, run: sweeper(app) },
    { name: 'update status comments', interval: statusInterval, run: () => updateStatusComments(app) },
    { name: 'check on the polling', interval: 10 * sweepInterval, run: () => standing.revive() },
    { name: 'rebuild stuck workflows', interval: 3 * sweepInterval, run: () => standing.rebuildStuck() },
    { name: 'keep the schedules', interval: sweepInterval, atOnce: true, run: () => schedules.upkeep() },
    {
      name: 'remove old directories',
      interval: Math.max(sweepInterval, Math.min(minute, keepDirectories)),
      run: () => tidyDirectories(app),
    },
    { name: 'count tickets for the stats', interval: minute, run: () => catchUpStats(ledger.db) },
    { name: 'remove idle mirrors', interval: hour, run: () => evictMirrors(app) },
    {
      name: 'look up requesters',
      interval: Math.min(5 * minute, 6 * Math.min(...pollIntervals)),
      run: requesterReviewer(app),
    },
    { name: 'look up allowed logins', interval: hour, atOnce: true, run: () => reviewLogins(app) },
    {
      name: 'remove old records',
      interval: Math.max(sweepInterval, Math.min(hour, keepRecords)),
      atOnce: true,
      run: expire,
    },
  ];
}

interface Chore {
  /** For the log: "Could not NAME". */
  readonly name: string;
  /** Milliseconds from one round's start to the next. A round that is still running skips that one. */
  readonly interval: number;
  /** The first round does not wait. */
  readonly atOnce?: boolean;
  run(): Promise<void>;
}

/** Repeats each chore until it is closed. These are not workflows, since an idle Steward should cost Temporal nothing. */
export function runPeriodically(chores: readonly Chore[], log: Logger): { close(): Promise<void> } {
  const closing = new AbortController();
  const { signal } = closing;
  // Each chore listens while it sleeps, and past ten Node would print a warning of a leak.
  setMaxListeners(chores.length, signal);
  // All count from one moment, so that those which are due together wake an idle service once.
  const began = performance.now();
  const loops = chores.map(async (chore) => {
    const elapsed = (): number => (performance.now() - began) / chore.interval;
    const isDue = (round: number): Promise<boolean> =>
      sleep(Math.max(0, round - elapsed()) * chore.interval, true, { signal }).catch(() => false);
    for (
      let round = chore.atOnce ? 0 : 1;
      await isDue(round);
      round = Math.max(round + 1, Math.ceil(elapsed()))
    ) {
      await chore.run().catch((error: unknown) => log.warn(`Could not ${chore.name}: ${messageOf(error)}`));
    }
  });
  return {
    async close() {
      closing.abort();
      // A round may be waiting for a server that is down, and all that it does is done again after the next start.
      await Promise.race([Promise.all(loops), sleep(2000, undefined, { ref: false })]);
    },
  };
}
