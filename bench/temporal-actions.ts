import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { freePort } from '../test/support/ports.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Stage } from '../test/support/stage.ts';

/**
 * Called before the start. Gives a reader of the embedded server's own count of what Temporal Cloud would bill:
 * starts, activities, timers, signals and heartbeats. It enters the server's private network, which takes root.
 */
export async function countActions({ steward }: Stage): Promise<() => Promise<number>> {
  const port = await freePort();
  const wrapper = path.join(steward.dir, 'temporal');
  const script = `#!/bin/sh\n[ "$1" = server ] && set -- "$@" --metrics-port ${port}\nexec '${steward.env.TEMPORAL_CLI}' "$@"\n`;
  await writeFile(wrapper, script, { mode: 0o755 });
  steward.env.TEMPORAL_CLI = wrapper;

  return async () => {
    const inside = ['--target', String(embeddedServerOf(steward)), '--net'];
    const curl = ['curl', '--silent', '--noproxy', '*', `http://127.0.0.1:${port}/metrics`];
    const { stdout } = await promisify(execFile)('nsenter', [...inside, ...curl], { maxBuffer: 2 ** 26 });
    const counts = [...stdout.matchAll(/^action\{.*namespace="default".*\} (\S+)$/gm)];
    assert.ok(counts.length > 0, "The server's metrics count no actions.");
    return counts.reduce((sum, [, count]) => sum + Number(count), 0);
  };
}
