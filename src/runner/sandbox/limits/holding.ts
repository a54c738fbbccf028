import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { forkCeilingProgram } from './watched-tree.ts';

const RECORD = 'limits.txt';

export interface LimitMeans {
  readonly cgroup?: string | undefined;
  /** Why a cgroup that was delegated is not used. */
  readonly fault?: string;
  readonly isConfined: boolean;
}

/** How the limits are held, for the operator. */
export function describeHolding({ cgroup, fault, isConfined }: LimitMeans): string {
  if (cgroup !== undefined) return `Cgroups under ${cgroup} hold memory and processes, and disk is watched.`;
  if (process.platform !== 'linux') return 'Disk is watched. Memory and processes are limited only on Linux.';
  const ceiling = isConfined && forkCeilingProgram() ? 'An rlimit stops' : 'No rlimit can stop';
  const why =
    fault === undefined
      ? "For exact limits, give Steward's systemd unit Delegate=yes, on a machine with cgroup v2."
      : `The delegated cgroup could not be used: ${fault}`;
  return `All are watched twice a second. ${ceiling} a burst of forks in between. ${why}`;
}

/** `steward doctor` runs in another cgroup than the service, and so cannot find this out by itself. */
export function recordHolding(sandboxDir: string, holding: LimitMeans): Promise<void> {
  return writeFile(join(sandboxDir, RECORD), describeHolding(holding));
}

export function recordedHolding(sandboxDir: string): Promise<string | undefined> {
  return readFile(join(sandboxDir, RECORD), 'utf8').catch(() => undefined);
}
