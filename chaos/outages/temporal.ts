import { runningTemporal } from '../killer.ts';
import type { Machines } from '../machines.ts';
import { countFromNow, type Outage } from './outage.ts';

/** The server hangs, for longer than a turn may go without a heartbeat. A killed one would be back at once. */
export function temporalOutage(machines: Machines): Outage {
  const logs = machines.runners.map(
    ({ steward }) =>
      () =>
        steward.output,
  );
  let pid: number;
  let complaints: (() => number)[] = [];
  return {
    title: 'Outages of Temporal',
    lasts: 17_000,
    async begin() {
      complaints = logs.map((log) => countFromNow(log, /Cannot reach the Temporal/));
      pid = await runningTemporal(machines);
      process.kill(pid, 'SIGSTOP');
    },
    effects: () => ({ 'runners that lost it': complaints.filter((count) => count() > 0).length }),
    end: () => process.kill(pid, 'SIGCONT'),
  };
}
