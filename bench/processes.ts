import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseStat, processIds, readProc } from '../src/runner/sandbox/process-tree.ts';
import { eventually } from '../test/support/eventually.ts';
import { agentsOf, embeddedServerOf } from '../test/support/processes.ts';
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
  const service = [steward.pid, ...shellsOf(steward.pid)].map(usageOfProcess);
  const total = (part: keyof Usage): number => service.reduce((sum, each) => sum + each[part], 0);
  return { service: { memory: total('memory'), cpu: total('cpu') }, temporal: usageOfProcess(temporal) };
}

/** They start programs on the service's behalf, so they count as part of it. */
function shellsOf(pid: number | undefined): number[] {
  const children = processIds().filter((id) => parseStat(readProc(id, 'stat'))?.parent === pid);
  return children.filter((id) => readProc(id, 'cmdline') === '/bin/sh\0-s\0');
}

/** Waits until no warm agent is due or still starting, since one would slow whatever is timed next. */
export async function agentsAtRest(stage: Stage): Promise<void> {
  await stage.steward.settled();
  await sleep(2500);
  await eventually(() => agentsOf(stage.steward).every(({ isFrozen }) => isFrozen), { timeout: 120_000 });
}

/** In MiB, of the largest. */
export function memoryOfAgents(stage: Stage): number {
  return Math.max(0, ...usageOfAgents(stage).map(({ memory }) => memory));
}

/** Leaves the service with no warm agent, as after a long rest. */
export async function endAgents(stage: Stage): Promise<void> {
  for (const { pid } of agentsOf(stage.steward)) process.kill(pid, 'SIGKILL');
  await agentsAtRest(stage);
}

function usageOfAgents(stage: Stage): Usage[] {
  return agentsOf(stage.steward).map(({ pid }) => usageOfProcess(pid));
}

export function usageOfProcess(pid: number): Usage {
  const [user, system] = read(pid, 'stat').split(') ')[1].split(' ').slice(11).map(Number);
  const kibibytes = Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1]);
  return { memory: Math.round(kibibytes / 1024), cpu: (user + system) * MILLISECONDS_PER_TICK };
}

function read(pid: number, file: string): string {
  return readFileSync(`/proc/${pid}/${file}`, 'utf8');
}
