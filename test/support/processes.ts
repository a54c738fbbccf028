import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { Steward } from './steward.ts';

/** Empty for a process that has just ended. */
function orEmpty(read: () => string) {
  try {
    return read();
  } catch {
    return '';
  }
}

/** The live processes that run in this service's scratch folder, or name it. Linux only. */
export function processesOf({ dir }: Pick<Steward, 'dir'>) {
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => ({
      pid,
      command: orEmpty(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')).replaceAll('\0', ' '),
      cwd: orEmpty(() => readlinkSync(`/proc/${pid}/cwd`)),
    }))
    .filter(({ command, cwd }) => command.includes(dir) || cwd.startsWith(dir));
}

/** Its OpenCode processes. One that waits for its turn is frozen. */
export function agentsOf(steward: Pick<Steward, 'dir'>) {
  return processesOf(steward)
    .filter(({ command }) => /^\S+opencode\S* acp/.test(command))
    .map(({ pid }) => ({
      pid,
      isFrozen: /^State:\s*T/m.test(orEmpty(() => readFileSync(`/proc/${pid}/status`, 'utf8'))),
    }));
}

const parentOf = (pid: number) =>
  Number(/^PPid:\s*(\d+)/m.exec(orEmpty(() => readFileSync(`/proc/${pid}/status`, 'utf8')))?.[1]);

const descendsFrom = (pid: number, ancestor: number | undefined): boolean =>
  pid > 1 && (pid === ancestor || descendsFrom(parentOf(pid), ancestor));

/** The id of the embedded Temporal server that the running service has started. Its wrappers have the same words further on. */
export function embeddedServerOf(steward: Pick<Steward, 'dir' | 'pid'>) {
  return processesOf(steward).find(
    ({ pid, command }) => /^\S+ server start-dev /.test(command) && descendsFrom(pid, steward.pid),
  )?.pid;
}
