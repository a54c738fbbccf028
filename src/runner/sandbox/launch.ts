import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { messageOf } from '../../domain/message-of.ts';
import { killProcess, signalProcess } from '../../platforms/signal-process.ts';
import { isWithin } from './file-system.ts';
import { Census } from './limits/census.ts';
import { Limiter } from './limits/limiter.ts';
import { freezeTree, killTrees, parseStat, readProc } from './process-tree.ts';
import type { Confined, ProcessSpec, SandboxOptions } from './sandbox.ts';

interface Launch extends Pick<ProcessSpec, 'argv' | 'cwd' | 'env' | 'writable' | 'isHousekeeping'> {
  /** Its private network, if it has one. That is closed once the tree is dead, before `exited` settles. */
  readonly network?: { reach(port: number): Promise<void>; close(): Promise<void> };
}

/** Starts process trees, and sees to it that none outlives its root, the sandbox or a restart. */
export class Launcher {
  readonly limiter: Limiter;
  readonly #marks: Marks;
  readonly #running = new Set<Confined>();
  #closed = false;

  private constructor(marks: Marks, limiter: Limiter) {
    this.limiter = limiter;
    this.#marks = marks;
  }

  /** First kills what a crashed service with the same directory left running. */
  static async open(options: SandboxOptions): Promise<Launcher> {
    const { dir, workplaces = [] } = options;
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const path = await realpath(dir);
    const marks = new Marks(path);
    await killTrees((pid) => marks.isOnAnyTree(pid));
    await killOldRelease(path, workplaces);
    return new Launcher(marks, await Limiter.open(options));
  }

  async launch({ argv, cwd, env, writable, isHousekeeping, network }: Launch): Promise<Confined> {
    const [program] = argv;
    const guard = await this.limiter.guard(isHousekeeping ? [] : writable);
    if (this.#closed) {
      await guard.release();
      throw new Error(`Cannot start ${program}: the sandbox is closed.`);
    }
    const mark = this.#marks.next();
    const isMarked = (candidate: number): boolean => readMark(candidate) === mark;
    const { child, pid } = await start(withMark(mark, guard.wrap(argv)), cwd, env).catch(
      async (cause: unknown) => {
        await guard.release();
        throw new Error(`Cannot start ${program} in ${cwd} (${messageOf(cause)}). Check that it exists.`, {
          cause,
        });
      },
    );

    // Writing to a process that has ended is no error of its own: `exited` tells what happened.
    child.stdin.on('error', () => undefined);
    const dead = new Promise<number | null>((resolve) => child.once('exit', resolve)).then(async (code) => {
      killProcess(-pid);
      await killTrees(isMarked, pid);
      return code;
    });
    const kill = async (): Promise<void> => {
      // Frozen first, the root keeps its descendants traceable while they are collected.
      if (child.kill('SIGSTOP')) await killTrees(isMarked, pid);
      child.kill('SIGKILL');
      await dead;
    };
    guard.watch({ census: new Census(pid, isMarked), kill });
    const exited = dead.then(async (code) => {
      await Promise.all([guard.release(code !== null), network?.close()]);
      this.#running.delete(confined);
      return code;
    });
    let frozen: number[] | undefined;
    const confined: Confined = {
      stdin: child.stdin,
      // Node discards what nobody is reading yet when a child exits. These keep it.
      stdout: child.stdout.pipe(new PassThrough()),
      stderr: child.stderr.pipe(new PassThrough()),
      exited,
      overLimit: guard.overLimit,
      reach: async (port) => network?.reach(port),
      freeze: async () => {
        frozen = freezeTree(isMarked, pid);
        await guard.rest();
      },
      thaw: async () => {
        if (!frozen) return;
        await guard.resume();
        for (const member of frozen.filter(isMarked)) signalProcess(member, 'SIGCONT');
        frozen = undefined;
      },
      kill: async () => {
        await kill();
        await exited;
      },
    };
    this.#running.add(confined);
    return confined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#running].map((confined) => confined.kill()));
  }
}

/** Sets the spec's `variables`, as the last step before its program. */
export function withVariables({ argv, variables = {} }: ProcessSpec): readonly string[] {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  // By way of the shell, since `env` would take a program with = in its path for one more variable.
  const program = ['/bin/sh', '-c', 'exec "$@"', 'steward', ...argv];
  return assignments.length > 0 ? ['/usr/bin/env', '--', ...assignments, ...program] : argv;
}

/** `spawn` throws some of its failures, and emits the others. */
async function start(
  args: readonly string[],
  cwd: string,
  env: Launch['env'],
): Promise<{ child: ChildProcessWithoutNullStreams; pid: number }> {
  const child = spawn('/bin/sh', args, { cwd, env, detached: true });
  if (child.pid === undefined) throw await new Promise<Error>((resolve) => child.once('error', resolve));
  return { child, pid: child.pid };
}

// A tree is marked by its soft limit on resident memory, which Linux does not enforce. Every descendant inherits it,
// even a daemon with an emptied environment. Unlike a process id it is not reused, and reading it shows no secret.

const TREES = 2n ** 20n;
/** In KiB, so every mark is beyond any machine's memory and still fits the limit's 63 bits. */
const LOWEST = 2n ** 52n;

/** The marks of the sandbox with this directory, which are the same after a restart. */
class Marks {
  readonly #first: bigint;
  #used = 0n;

  constructor(dir: string) {
    this.#first = LOWEST + BigInt(createHash('sha256').update(dir).digest().readUInt32BE()) * TREES;
  }

  next(): bigint {
    return this.#first + (this.#used++ % TREES);
  }

  isOnAnyTree(pid: number): boolean {
    const mark = readMark(pid);
    return mark !== undefined && mark >= this.#first && mark < this.#first + TREES;
  }
}

/** The arguments with which /bin/sh becomes `argv`, marked. Elsewhere than on Linux the limit would count. */
function withMark(mark: bigint, argv: readonly string[]): string[] {
  const marking = process.platform === 'linux' ? `ulimit -S -m ${mark} 2>/dev/null; ` : '';
  return ['-c', `${marking}exec "$@"`, 'steward', ...argv];
}

function readMark(pid: number): bigint | undefined {
  const bytes = /^Max resident set +(\d+) /m.exec(readProc(pid, 'limits'))?.[1];
  return bytes === undefined ? undefined : BigInt(bytes) / 1024n;
}

/**
 * Kills what release 0.1.0 left running, which it marked with a variable. The variable is looked for only at the
 * first start after it, and only in processes that work in Steward's own directories and have no terminal.
 */
async function killOldRelease(dir: string, workplaces: readonly string[]): Promise<void> {
  const done = join(dir, 'marked-by-limit');
  if (existsSync(done)) return;
  const variable = `\0STEWARD_TREE=${createHash('sha256').update(dir).digest('hex')}/`;
  const places = workplaces.filter((place) => existsSync(place)).map((place) => realpathSync(place));
  await killTrees(
    (pid) =>
      places.some((place) => isWithin(workingDirectory(pid), place)) &&
      parseStat(readProc(pid, 'stat'))?.terminal === 0 &&
      `\0${readProc(pid, 'environ')}`.includes(variable),
  );
  await writeFile(done, '');
}

function workingDirectory(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '/';
  }
}
