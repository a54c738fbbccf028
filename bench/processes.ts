import { readFileSync } from 'node:fs';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Stage } from '../test/support/stage.ts';

const MILLISECONDS_PER_TICK = 10;

export interface Usage {
  /** Resident, in MiB. */
  readonly memory: number;
  /** Milliseconds of processor time. */
  readonly cpu: number;
}

/** What the service and its Temporal server have used so far, without the programs that they start. */
export function usageOf({ steward }: Stage): { service: Usage; temporal: Usage } {
  const temporal = embeddedServerOf(steward);
  if (!temporal) throw new Error('The service has no Temporal server.');
  return { service: usage(String(steward.pid)), temporal: usage(String(temporal)) };
}

function usage(pid: string): Usage {
  const [user, system] = read(pid, 'stat').split(') ')[1].split(' ').slice(11).map(Number);
  const kibibytes = Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1]);
  return { memory: Math.round(kibibytes / 1024), cpu: (user + system) * MILLISECONDS_PER_TICK };
}

function read(pid: string, file: string): string {
  return readFileSync(`/proc/${pid}/${file}`, 'utf8');
}
