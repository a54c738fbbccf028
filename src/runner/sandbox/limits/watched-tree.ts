// Without a cgroup, no rlimit can stand for the memory of a tree. RLIMIT_AS and RLIMIT_DATA bind each process
// apart, and count what V8, Bun, the JVM, Go and Chromium reserve and never use. So the use is read from /proc.
import { readFile, stat, statfs } from 'node:fs/promises';
import { release } from 'node:os';
import { readProc } from '../process-tree.ts';
import { findProgram } from '../own-programs.ts';
import { type Census, sum, sumFields } from './census.ts';
import type { ResourceLimits } from './limits.ts';

const KIB = 1024;
const TMPFS = 0x01021994;
/** Files there take memory. /dev holds /dev/shm. */
const IN_MEMORY = ['/tmp', '/dev'];

/** Counts what a tree uses. Pages of files on disk do not count, since the kernel can drop them. */
export class WatchedTree {
  readonly #census: Census;
  readonly #limits: ResourceLimits;

  constructor(census: Census, limits: ResourceLimits) {
    this.#census = census;
    this.#limits = limits;
  }

  async exceeded(): Promise<'memory' | 'processes' | undefined> {
    const members = this.#census.members().map((live) => ({ ...live, status: readProc(live.pid, 'status') }));
    const threads = sum(members.map(({ status }) => sumFields(status, 'Threads')));
    if (threads > this.#limits.processes) return 'processes';

    const init = members.find(({ parent }) => parent === this.#census.root);
    const files = init ? sum(await Promise.all(IN_MEMORY.map((dir) => ownTmpfsBytes(init.pid, dir)))) : 0;
    const fits = (counts: readonly string[]): boolean => memoryUsed(counts, files) <= this.#limits.memory;
    if (fits(members.map(({ status }) => status))) return undefined;
    // That counted a page once for each process that shares it. Counting it once in all is slower.
    return fits(await Promise.all(members.map(({ pid }) => sharesOfMemory(pid)))) ? undefined : 'memory';
  }
}

/** If the machine's memory runs out between two looks, the kernel then kills this work and not the service. */
export function asFirstToBeKilled(argv: readonly string[]): string[] {
  return ['/bin/sh', '-c', 'echo 800 2>/dev/null >/proc/self/oom_score_adj; exec "$@"', 'steward', ...argv];
}

/**
 * To be run inside the sandbox, where RLIMIT_NPROC counts that sandbox alone. It stops a burst of forks between
 * two looks, and lies above the limit so that the next look finds the cause.
 */
export function withForkCeiling(argv: readonly string[], { processes }: ResourceLimits): readonly string[] {
  const prlimit = forkCeilingProgram();
  const ceiling = 2 * processes;
  const inherited = Number(/^Max processes +(\d+)/m.exec(readProc(process.pid, 'limits'))?.[1] ?? Infinity);
  return prlimit && ceiling < inherited ? [prlimit, `--nproc=${ceiling}`, '--', ...argv] : argv;
}

/** Nothing for root, whom RLIMIT_NPROC does not bind, or before Linux 5.14, where it counts the whole account. */
export function forkCeilingProgram(): string | undefined {
  const countsApart = release().localeCompare('5.14', 'en', { numeric: true }) >= 0;
  return countsApart && process.getuid?.() !== 0 ? findProgram('prlimit', '/usr/bin:/bin') : undefined;
}

/** Each of `counts` is a process's `status` or its `smaps_rollup`, which have none of these fields in common. */
function memoryUsed(counts: readonly string[], files: number): number {
  const total = (...fields: string[]): number => KIB * sum(counts.map((text) => sumFields(text, ...fields)));
  // Shared memory is mostly those same files, mapped.
  return total('RssAnon', 'VmSwap', 'Pss_Anon', 'SwapPss') + Math.max(total('RssShmem', 'Pss_Shmem'), files);
}

async function sharesOfMemory(pid: number): Promise<string> {
  const shares = await readFile(`/proc/${pid}/smaps_rollup`, 'utf8').catch(() => '');
  // A process can forbid others to read its maps.
  return shares.includes('Pss_Anon') ? shares : readProc(pid, 'status');
}

/** Nothing where the process sees the host's own directory, as it does without a sandbox. */
async function ownTmpfsBytes(pid: number, dir: string): Promise<number> {
  const inside = `/proc/${pid}/root${dir}`;
  try {
    if ((await stat(inside)).dev === (await stat(dir)).dev) return 0;
    const { type, blocks, bfree, bsize } = await statfs(inside);
    return type === TMPFS ? (blocks - bfree) * bsize : 0;
  } catch {
    // It has just ended.
    return 0;
  }
}
