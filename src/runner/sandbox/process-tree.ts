import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { killProcess, signalProcess } from '../../platforms/signal-process.ts';

export interface LiveProcess {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly marked: boolean;
}

export interface Members {
  readonly pids: readonly number[];
  /** All that the tree is known to have opened. They find its orphans in a later look. */
  readonly sessions: readonly number[];
}

/** Kills the marked processes, their descendants and the sessions that any of them opened, and waits for them. */
export async function killTrees(isMarked: (pid: number) => boolean, rootSession?: number): Promise<void> {
  let sessions: readonly number[] = rootSession === undefined ? [] : [rootSession];
  for (;;) {
    const members = membersAmong(liveProcesses(isMarked), sessions);
    // A shell that outlived its child, however briefly, would go on to its next command.
    for (const pid of members.pids) signalProcess(pid, 'SIGSTOP');
    if (members.pids.filter(killProcess).length === 0) return;
    sessions = members.sessions;
    await sleep(10);
  }
}

/** Stops a sandbox's processes, and gives their ids. Bubblewrap's own two run on, to tell if the program is killed. */
export function freezeTree(isMarked: (pid: number) => boolean, root: number): number[] {
  const frozen = new Set<number>();
  for (;;) {
    const live = liveProcesses(isMarked);
    const members = new Set(membersAmong(live, [root]).pids);
    const running = live.filter(
      ({ pid, parent }) => members.has(pid) && !frozen.has(pid) && pid !== root && parent !== root,
    );
    // One may have forked since it was listed.
    if (running.length === 0) return [...frozen];
    for (const { pid } of running) {
      signalProcess(pid, 'SIGSTOP');
      frozen.add(pid);
    }
  }
}

/** A session holds only descendants of the process that opened it, so it belongs to the tree if that one does. */
export function membersAmong(live: readonly LiveProcess[], known: readonly number[]): Members {
  const sessions = new Set(known);
  const found = new Set<number>();
  const belongs = ({ marked, session, parent }: LiveProcess): boolean =>
    marked || sessions.has(session) || found.has(parent);
  for (;;) {
    const more = live.filter((candidate) => !found.has(candidate.pid) && belongs(candidate));
    if (more.length === 0) return { pids: [...found], sessions: [...sessions] };
    for (const { pid, session } of more) {
      found.add(pid);
      if (session === pid) sessions.add(session);
    }
  }
}

/** From the text of /proc/PID/stat. Nothing if the process has ended. */
export function parseStat(stat: string): { parent: number; session: number; terminal: number } | undefined {
  const [state, parent, , session, terminal] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!state || state === 'Z' || state === 'X') return undefined;
  return { parent: Number(parent), session: Number(session), terminal: Number(terminal) };
}

export function processIds(): number[] {
  return existsSync('/proc/self/stat') ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
}

export function liveProcesses(isMarked: (pid: number) => boolean, pids = processIds()): LiveProcess[] {
  return pids.flatMap((pid) => {
    const stat = parseStat(readProc(pid, 'stat'));
    // Session 0 has the kernel's threads, and never a tree, which opens its own.
    return stat ? { pid, ...stat, marked: stat.session !== 0 && isMarked(pid) } : [];
  });
}

/** Empty for a process that has just ended, or is another user's. */
export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
