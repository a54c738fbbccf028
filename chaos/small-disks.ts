// Gives each machine a small disk in memory, which no process outside the campaign sees, and which goes with it.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdir, statfs, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Steward } from '../test/support/steward.ts';

const megabyte = 2 ** 20;
const size = 512 * megabyte;

export const hasOwnMounts = process.env.STEWARD_CHAOS_OWN_MOUNTS === '1';

/** Runs this command again in a mount namespace of its own, and gives its exit status. */
export function runWithOwnMounts() {
  const unshare = ['--mount', ...(process.getuid() === 0 ? [] : ['--map-root-user'])];
  if (spawnSync('unshare', [...unshare, 'true']).status !== 0) {
    console.error(
      'A full disk needs `unshare --mount`, which fails here. Name the other outages with --outages.',
    );
    return 2;
  }
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, STEWARD_CHAOS_OWN_MOUNTS: '1' };
  return spawnSync('unshare', [...unshare, ...again], { env, stdio: 'inherit' }).status ?? 1;
}

/** Before its first start. */
export async function mountDisk(steward: Steward) {
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size},mode=700`, 'disk', steward.dir]);
  await mkdir(steward.env.HOME);
  await steward.configure({});
}

export function unmountDisk({ dir }: Steward) {
  spawnSync('umount', ['--lazy', dir]);
}

/** Gives the file that takes up all the room. */
export async function fillDisk({ dir }: Steward) {
  const { bsize, blocks } = await statfs(dir);
  assert.equal(bsize * blocks, size, `${dir} is not on a small disk of its own.`);
  const ballast = path.join(dir, 'ballast');
  await assert.rejects(writeFile(ballast, Array(size / megabyte).fill(Buffer.alloc(megabyte))), {
    code: 'ENOSPC',
  });
  return ballast;
}
