import { spawn } from 'node:child_process';
import { mkdir, realpath } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import { killOldRelease } from './old-release.ts';
import { killProcess, killTrees } from './process-tree.ts';
import type { Confined } from './sandbox.ts';
import { readMark, Marks, withMark } from './tree-mark.ts';

export interface Launch {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** Its private network, if it has one. That is closed once the tree is dead, before `exited` settles. */
  readonly network?: { reach(port: number): Promise<void>; close(): Promise<void> };
}

/** Starts process trees, and sees to it that none outlives its root, the sandbox or a restart. */
export class Launcher {
  readonly #marks: Marks;
  readonly #running = new Set<Confined>();
  #closed = false;

  private constructor(marks: Marks) {
    this.#marks = marks;
  }

  /** First kills what a crashed service with the same directory left running. */
  static async open(dir: string, workplaces: readonly string[]): Promise<Launcher> {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const path = await realpath(dir);
    const marks = new Marks(path);
    await killTrees((pid) => marks.isOnAnyTree(pid));
    await killOldRelease(path, workplaces);
    return new Launcher(marks);
  }

  async launch({ argv, cwd, env, network }: Launch): Promise<Confined> {
    const [program] = argv;
    if (this.#closed) throw new Error(`Cannot start ${program}: the sandbox is closed.`);
    const mark = this.#marks.next();
    const isMarked = (candidate: number): boolean => readMark(candidate) === mark;
    const child = spawn('/bin/sh', withMark(mark, argv), { cwd, env, detached: true });
    const { pid } = child;
    if (pid === undefined) {
      const cause = await new Promise<Error>((resolve) => child.once('error', resolve));
      throw new Error(`Cannot start ${program} in ${cwd} (${cause.message}). Check that it exists.`, {
        cause,
      });
    }

    // Writing to a process that has ended is no error of its own: `exited` tells what happened.
    child.stdin.on('error', () => undefined);
    const exited = new Promise<number | null>((resolve) => child.once('exit', resolve)).then(async (code) => {
      killProcess(-pid);
      await killTrees(isMarked, pid);
      await network?.close();
      this.#running.delete(confined);
      return code;
    });
    const confined: Confined = {
      stdin: child.stdin,
      // Node discards what nobody is reading yet when a child exits. These keep it.
      stdout: child.stdout.pipe(new PassThrough()),
      stderr: child.stderr.pipe(new PassThrough()),
      exited,
      reach: async (port) => network?.reach(port),
      kill: async () => {
        // Frozen first, the root keeps its descendants traceable while they are collected.
        if (child.kill('SIGSTOP')) await killTrees(isMarked, pid);
        child.kill('SIGKILL');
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
