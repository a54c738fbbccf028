import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { CONTROLLERS } from './delegation.ts';
import type { ResourceLimits } from './limits.ts';

const TREE_PREFIX = 'work-';

/** Readies a delegated cgroup to have one beneath it for each tree. */
export async function divideCgroup(delegated: string): Promise<void> {
  const service = join(delegated, 'service');
  await mkdir(service, { recursive: true });
  // A cgroup passes controllers down only while it holds no process itself, and one of ours may fork meanwhile.
  await pRetry(
    async () => {
      for (const pid of (await readFile(join(delegated, 'cgroup.procs'), 'utf8')).match(/\d+/g) ?? []) {
        // It may have ended. If it is still there, the next step fails.
        await writeFile(join(service, 'cgroup.procs'), pid).catch(() => undefined);
      }
      const enabling = CONTROLLERS.map((controller) => `+${controller}`).join(' ');
      await writeFile(join(delegated, 'cgroup.subtree_control'), enabling);
    },
    { retries: 3, minTimeout: 10 },
  );
  const left = (await readdir(delegated)).filter((name) => name.startsWith(TREE_PREFIX));
  await Promise.all(left.map((name) => remove(join(delegated, name))));
}

/** The kernel holds the tree to its limits. This only reads which of them it had to enforce. */
export class TreeCgroup {
  readonly #dir: string;

  private constructor(dir: string) {
    this.#dir = dir;
  }

  static async create(delegated: string, { memory, processes }: ResourceLimits): Promise<TreeCgroup> {
    const dir = join(delegated, TREE_PREFIX + randomUUID());
    await mkdir(dir);
    const set = (file: string, value: number): Promise<void> => writeFile(join(dir, file), String(value));
    if (processes < Infinity) await set('pids.max', processes);
    if (memory < Infinity) {
      await set('memory.max', memory);
      await set('memory.oom.group', 1);
      // The tree would otherwise go on into swap. A kernel that does not count swap lacks the file.
      if (existsSync(join(dir, 'memory.swap.max'))) await set('memory.swap.max', 0);
    }
    return new TreeCgroup(dir);
  }

  /** The command joins the cgroup before it can fork. */
  wrap(argv: readonly string[]): string[] {
    return ['/bin/sh', '-c', 'echo $$ > "$0" && exec "$@"', join(this.#dir, 'cgroup.procs'), ...argv];
  }

  async exceeded(): Promise<'memory' | 'processes' | undefined> {
    const read = (file: string): Promise<string> => readFile(join(this.#dir, file), 'utf8').catch(() => '');
    // Not `oom_kill`, which also counts a kill for want of the whole machine's memory.
    if (/^oom [1-9]/m.test(await read('memory.events'))) return 'memory';
    return /^max [1-9]/m.test(await read('pids.events')) ? 'processes' : undefined;
  }

  close(): Promise<void> {
    return remove(this.#dir);
  }
}

/** It is busy until its last thread has gone. One that stays so is removed at the next start. */
async function remove(dir: string): Promise<void> {
  await pRetry(() => rmdir(dir), {
    retries: 5,
    minTimeout: 10,
    shouldRetry: ({ error }) => 'code' in error && error.code === 'EBUSY',
  }).catch(() => undefined);
}
