import bytes from 'bytes';
import type { PassedLimit } from '../../../domain/turn.ts';

/** `agent.limits`, for one process tree. Sizes are in bytes, and a limit that is lifted is Infinity. */
export interface ResourceLimits {
  readonly memory: number;
  /** Threads count too, as they do for the kernel. */
  readonly processes: number;
  readonly disk: number;
}

export type LimitName = keyof ResourceLimits;

export const NO_LIMITS: ResourceLimits = { memory: Infinity, processes: Infinity, disk: Infinity };

/** Between looks at a tree or its disk. */
export const LOOK_INTERVAL_MS = 500;

export function formatLimit(limits: ResourceLimits, limit: LimitName): string {
  if (limits[limit] === Infinity) return 'none';
  return (limit !== 'processes' && bytes.format(limits[limit])) || String(limits[limit]);
}

/** The last line of a command's output. */
export function describePassedLimit({ limit, allowed }: PassedLimit): string {
  const what = {
    memory: `it used more than ${allowed} of memory`,
    processes: `it ran more than ${allowed} processes and threads at once`,
    disk: `the clone, $HOME and $TMPDIR took more than ${allowed} of disk`,
  };
  return `ended because ${what[limit]} (agent.limits.${limit})`;
}
