import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { needsSandbox } from '../support/sandbox.ts';

describe('a full disk', () => {
  it('is a problem in `status`, as an unwritable one is, and loses nothing', async function () {
    needsSandbox(this);
    this.timeout(180_000);
    const disk = await mkdtemp(path.join(tmpdir(), 'steward-disk-'));
    const story = [process.execPath, '--import', 'tsx', path.join(import.meta.dirname, 'full-disk.story.ts')];

    // Only a mount namespace lets a test have a small disk of its own, so the story runs inside one.
    const mounts = ['--dev-bind', '/', '/', '--size', `${200 * 2 ** 20}`, '--tmpfs', disk];
    const run = promisify(execFile)('bwrap', ['--die-with-parent', ...mounts, ...story, disk]);

    assert.equal((await run.finally(() => rm(disk, { recursive: true }))).stdout, 'The story ended.\n');
  });
});
