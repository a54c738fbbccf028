import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { startCommand } from './command.ts';

/** The three places where a confined process may write. */
export interface Directories {
  readonly repo: string;
  readonly home: string;
  readonly tmp: string;
}

const THIS_BOOT = randomUUID();

export function directoriesIn(root: string): Directories {
  return { repo: join(root, 'repo'), home: join(root, 'home'), tmp: join(root, 'tmp') };
}

export async function makeDirectories({ repo, home, tmp }: Directories): Promise<void> {
  await Promise.all([repo, home, tmp].map((dir) => mkdir(dir, { recursive: true, mode: 0o700 })));
}

/** Not if it is missing, or cannot be read. */
export async function isEmpty(dir: string): Promise<boolean> {
  return (await readdir(dir).catch(() => undefined))?.length === 0;
}

/** Lends fresh directories under `parent`, and clears away those that a killed service left there. */
export async function withScratch<T>(
  sandbox: Sandbox,
  parent: string,
  use: (scratch: Directories) => Promise<T>,
): Promise<T> {
  const root = join(parent, `${THIS_BOOT}.${randomUUID()}`);
  const scratch = directoriesIn(root);
  await makeDirectories(scratch);
  try {
    const stale = (await readdir(parent)).filter((name) => !name.startsWith(THIS_BOOT));
    for (const name of stale) await removeTree(sandbox, join(parent, name));
    return await use(scratch);
  } finally {
    await removeTree(sandbox, root);
  }
}

export async function removeTree(sandbox: Sandbox, dir: string): Promise<void> {
  try {
    await rm(dir, { recursive: true, force: true });
  } catch {
    // Tools such as Go's module cache leave directories that even their owner cannot empty.
    const place = { cwd: dir, env: {}, writable: [dir], readable: [], hosts: [], isHousekeeping: true };
    const unlocking = await startCommand(sandbox, { ...place, command: 'chmod -R u+rwX .' });
    await unlocking.result;
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
