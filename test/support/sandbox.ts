import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Context } from 'mocha';
import { SetupError } from '../../src/domain/setup-error.ts';
import { openSandbox } from '../../src/runner/sandbox/index.ts';

const obstacle = await findObstacle();

/** For tests that hold with either kind. */
export const bestSandbox = obstacle === undefined ? 'bubblewrap' : 'none';

/** Skips the test or suite, with the reason, where no sandbox can start. In CI it fails instead. */
export function needsSandbox(context: Context) {
  if (obstacle === undefined) return;
  if (process.env.CI) throw new Error(`CI must run the sandbox tests. ${obstacle}`);
  console.log(`      Skipped: ${obstacle}`);
  context.skip();
}

async function findObstacle() {
  const dir = await mkdtemp(join(tmpdir(), 'steward-trial-'));
  try {
    const sandbox = await openSandbox({ kind: 'bubblewrap', dir, hidden: [], mounts: [] });
    await sandbox.close();
    return undefined;
  } catch (error) {
    if (error instanceof SetupError) return error.message;
    throw error;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
