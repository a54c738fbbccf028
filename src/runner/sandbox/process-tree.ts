import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Children inherit it, so it names a tree after its root has gone, which a reusable pid cannot. */
export const TREE_VARIABLE = 'STEWARD_TREE';

interface LiveProcess {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly environment: readonly string[];
}

/** Kills the processes whose mark starts with `mark`, with their sessions and descendants, and waits for them. */
export async function killTrees(mark: string, rootSession?: number): Promise<void> {
  const sessions = new Set(rootSession === undefined ? [] : [rootSession]);
  for (;;) {
    const killed = members(mark, sessions).filter(killProcess);
    if (killed.length === 0) return;
    await sleep(10);
  }
}

/** False when it has gone already, or is not ours to kill. A negative id names a process group. */
export function killProcess(pid: number): boolean {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}

/** Adds to `sessions`: every tree starts in a session of its own, so whatever shares one belongs to it. */
function members(mark: string, sessions: Set<number>): number[] {
  const live = liveProcesses();
  const found = new Set<number>();
  const belongs = (candidate: LiveProcess): boolean =>
    sessions.has(candidate.session) ||
    found.has(candidate.parent) ||
    candidate.environment.some((entry) => entry.startsWith(`${TREE_VARIABLE}=${mark}`));
  for (;;) {
    const more = live.filter((candidate) => !found.has(candidate.pid) && belongs(candidate));
    if (more.length === 0) return [...found];
    for (const member of more) {
      found.add(member.pid);
      sessions.add(member.session);
    }
  }
}

function liveProcesses(): LiveProcess[] {
  if (!existsSync('/proc/self/stat')) return [];
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      // In this order: a new root has its mark only after it has left its parent's session, which must live.
      const environment = readProc(pid, 'environ').split('\0');
      const stat = readProc(pid, 'stat');
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      // Session 0 is the kernel's, and in a container that of its first process.
      if (!state || state === 'Z' || state === 'X' || !(Number(session) > 0)) return [];
      return [{ pid: Number(pid), parent: Number(parent), session: Number(session), environment }];
    });
}

/** Empty for a process that has just ended, or is another user's. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
