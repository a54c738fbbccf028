import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Children inherit it, so it names a tree after its root has gone, which a reusable pid cannot. */
export const TREE_VARIABLE = 'STEWARD_TREE';

export interface LiveProcess {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly environment: readonly string[];
}

export interface Members {
  readonly pids: readonly number[];
  /** All that are known to be the tree's. They find its orphans in a later look. */
  readonly sessions: readonly number[];
}

/** Kills the processes whose mark starts with `mark`, with their sessions and descendants, and waits for them. */
export async function killTrees(mark: string, rootSession?: number): Promise<void> {
  let sessions: readonly number[] = rootSession === undefined ? [] : [rootSession];
  for (;;) {
    const members = membersAmong(liveProcesses(), mark, sessions);
    if (members.pids.filter(killProcess).length === 0) return;
    sessions = members.sessions;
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

/** Every tree starts in a session of its own, so whatever shares one belongs to it. */
export function membersAmong(live: readonly LiveProcess[], mark: string, known: readonly number[]): Members {
  // Session 0 is the kernel's, and in a container that of its first process.
  const candidates = live.filter(({ session }) => session > 0);
  const sessions = new Set(known);
  const found = new Set<number>();
  const belongs = (candidate: LiveProcess): boolean =>
    sessions.has(candidate.session) ||
    found.has(candidate.parent) ||
    candidate.environment.some((entry) => entry.startsWith(`${TREE_VARIABLE}=${mark}`));
  for (;;) {
    const more = candidates.filter((candidate) => !found.has(candidate.pid) && belongs(candidate));
    if (more.length === 0) return { pids: [...found], sessions: [...sessions] };
    for (const member of more) {
      found.add(member.pid);
      sessions.add(member.session);
    }
  }
}

/** `read` gives one of the process's files under /proc. Nothing if the process has ended. */
export function liveProcess(pid: number, read: (file: string) => string): LiveProcess | undefined {
  // In this order: a new root has its mark only after it has left its parent's session, which must live.
  const environment = read('environ').split('\0');
  const stat = read('stat');
  const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!state || state === 'Z' || state === 'X') return undefined;
  return { pid, parent: Number(parent), session: Number(session), environment };
}

function liveProcesses(): LiveProcess[] {
  if (!existsSync('/proc/self/stat')) return [];
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => liveProcess(Number(pid), (file) => readProc(pid, file)) ?? []);
}

/** Empty for a process that has just ended, or is another user's. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
