import { execFile } from 'node:child_process';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readProc } from '../process-tree.ts';

export const CONTROLLERS = ['memory', 'pids'];

/** What is asked of the machine. */
export interface CgroupMachine {
  /** Where cgroup v2 is mounted. */
  readonly mount: string;
  /** The text of /proc/self/cgroup. */
  readonly membership: string;
  readonly uid: number | undefined;
  isDelegatedUnit(unit: string, manager: '--system' | '--user'): Promise<boolean>;
}

/** This process's own cgroup, if that is of version 2 and Steward's to divide. It changes nothing. */
export async function findDelegatedCgroup(machine = thisMachine()): Promise<string | undefined> {
  const path = /^0::(\/.+)$/m.exec(machine.membership)?.[1];
  if (path === undefined) return undefined;
  const dir = join(machine.mount, path);
  const offered = (await readFile(join(dir, 'cgroup.controllers'), 'utf8').catch(() => '')).split(/\s/);
  if (!CONTROLLERS.every((controller) => offered.includes(controller))) return undefined;
  if ((await stat(dir)).uid !== machine.uid) return undefined;

  // To delegate is to hand over the directory. But root owns all, and a user owns all under their own systemd.
  const underUser = /\/user@\d+\.service\//.test(path);
  if (machine.uid !== 0 && !underUser) return dir;
  const unit = /[^/]+\.(service|scope)$/.exec(path)?.[0];
  return unit && (await machine.isDelegatedUnit(unit, underUser ? '--user' : '--system')) ? dir : undefined;
}

function thisMachine(): CgroupMachine {
  return {
    mount: '/sys/fs/cgroup',
    membership: readProc(process.pid, 'cgroup'),
    uid: process.getuid?.(),
    async isDelegatedUnit(unit, manager) {
      const args = [manager, 'show', '--property=Delegate', '--value', '--', unit];
      const answer = await promisify(execFile)('systemctl', args, { timeout: 10_000 }).catch(() => undefined);
      return answer?.stdout.trim() === 'yes';
    },
  };
}
