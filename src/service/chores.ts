import { reviewLogins, reviewRequesters } from '../activities/access-review.ts';
import type { Control } from '../activities/control.ts';
import { tidyDirectories } from '../activities/evicting.ts';
import { sweeper } from '../activities/sweeping.ts';
import { expireTranscripts } from '../activities/transcripts.ts';
import { expireFilteredTriggers } from '../ledger/expiry.ts';
import type { Chore } from './periodic.ts';
import type { StandingWorkflows } from './standing-workflows.ts';

const minute = 60_000;
const hour = 60 * minute;

/** All that the service does by the clock. */
export function choresOf(control: Control, standing: StandingWorkflows, keepRecords: number): Chore[] {
  const { sweepInterval, forge, ledger } = control;
  async function expire(): Promise<void> {
    await expireTranscripts(control, Date.now() - keepRecords);
    await expireFilteredTriggers(ledger, Date.now() - keepRecords);
  }
  return [
    { name: 'signal overdue work', interval: sweepInterval, run: sweeper(control) },
    { name: 'check on the polling', interval: 10 * sweepInterval, run: () => standing.revive() },
    { name: 'remove old directories', interval: sweepInterval, run: () => tidyDirectories(control) },
    {
      name: 'look up requesters',
      interval: Math.min(5 * minute, 6 * forge.pollInterval),
      run: () => reviewRequesters(control),
    },
    { name: 'look up allowed logins', interval: hour, atOnce: true, run: () => reviewLogins(control) },
    {
      name: 'remove old records',
      interval: Math.max(sweepInterval, Math.min(hour, keepRecords)),
      atOnce: true,
      run: expire,
    },
  ];
}
