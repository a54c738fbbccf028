import type { Control } from '../activities/control.ts';
import { removeOldDirectories, sweeper } from '../activities/sweeping.ts';
import type { Chore } from './periodic.ts';
import type { StandingWorkflows } from './standing-workflows.ts';

/** All that the service does by the clock. */
export function choresOf(control: Control, standing: StandingWorkflows): Chore[] {
  const { sweepInterval } = control;
  return [
    { name: 'signal overdue work', interval: sweepInterval, run: sweeper(control) },
    { name: 'check on the polling', interval: 10 * sweepInterval, run: () => standing.revive() },
    { name: 'remove old directories', interval: sweepInterval, run: () => removeOldDirectories(control) },
  ];
}
