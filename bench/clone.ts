import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { duration, type Figure, median, type Size, timed, times } from './figure.ts';
import { startPreparing } from './preparing.ts';
import { commitsFor, gitEnv, startSlowRemote } from './slow-remote.ts';

const PAIRS = 3;

async function git(...args: string[]): Promise<string> {
  return (await promisify(execFile)('git', args, { env: gitEnv })).stdout;
}

/** Times the `prepare` activity's own code, mirror and sandbox included. The remote gains a commit before each. */
export async function measure({ quick }: Size): Promise<Figure> {
  const [history, tree] = quick ? [20, 2] : [200, 20];
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-bench-')));
  const remote = await startSlowRemote(join(dir, 'remote'), tree * 1e6);
  const runner = await startPreparing(dir, remote.url);
  try {
    await remote.grow(commitsFor(history * 1e6));
    const first = await runner.prepare('T-0');
    const ours: number[] = [];
    const theirs: number[] = [];
    for (let pair = 1; pair <= PAIRS; pair++) {
      const [clone, plain] = [join(runner.rootOf(`T-${pair}`), 'repo'), join(dir, 'plain')];
      await remote.grow(1);
      ours.push(await runner.prepare(`T-${pair}`));
      theirs.push(await timed(() => git('clone', '--quiet', remote.url, plain)));
      assert.equal(await git('-C', clone, 'rev-list', 'HEAD'), await git('-C', plain, 'rev-list', 'HEAD'));
      await git('-C', clone, 'fsck', '--connectivity-only');
      await Promise.all([runner.remove(`T-${pair}`), rm(plain, { recursive: true })]);
    }

    const ratio = median(ours) / median(theirs);
    return {
      title: `a ticket's clone after the first, ${history} MB of history and a ${tree} MB tree at 100 Mbit/s`,
      measured: `${duration(median(ours))} (${times(ratio)})`,
      baseline: `${duration(median(theirs))} for \`git clone\``,
      target: 'at most 0.3×',
      met: ratio <= 0.3,
      notes: [`The first ticket's, which fills the mirror, took ${duration(first)}.`],
    };
  } finally {
    await runner.close();
    remote.close();
    await rm(dir, { recursive: true, force: true });
  }
}
