import type { Settings } from '../../config/index.ts';
import { isRunning } from '../../config/state-lock.ts';
import { statePaths } from '../../config/state-paths.ts';
import { findDelegatedCgroup } from '../../runner/sandbox/limits/delegation.ts';
import { describeHolding, recordedHolding } from '../../runner/sandbox/limits/holding.ts';
import { formatLimit } from '../../runner/sandbox/limits/limits.ts';

/** Says which way the limits are held. It makes no cgroup. */
export async function checkLimits({ stateDir, agent }: Settings): Promise<string> {
  const names = ['memory', 'processes', 'disk'] as const;
  const limits = names.map((name) => `${name} ${formatLimit(agent.limits, name)}`).join(', ');
  const recorded = isRunning(stateDir) && (await recordedHolding(statePaths(stateDir).sandbox));
  if (recorded) return `Set to ${limits}.\nIn the running service: ${recorded}`;
  const here = describeHolding({ cgroup: await findDelegatedCgroup(), isConfined: agent.sandbox !== 'none' });
  return `Set to ${limits}.\nIf started from this shell: ${here}`;
}
