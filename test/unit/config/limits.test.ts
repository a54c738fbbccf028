import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';

const GB = 2 ** 30;
const read = (limits: string) =>
  parseSettings(
    '/team/steward.yaml',
    `github: { repository: a/b }\npolicy: { allow: [owner] }\nagent:\n  model: a/b\n  limits: { ${limits} }\n`,
  ).agent.limits;

describe('agent.limits', () => {
  it('takes sizes as people type them, and none', () => {
    for (const size of ['1.5GB', '1.5 gb', '1.5G', '1.5GiB', '1.5Gi', '1536m']) {
      assert.equal(read(`memory: ${size}`).memory, 1.5 * GB, size);
    }
    assert.deepEqual(read('processes: 100, disk: None'), { memory: 8 * GB, processes: 100, disk: Infinity });
  });

  it('refuses what it would have to guess at, and what no agent could start under', () => {
    for (const size of ['8', '0', '1.000GB', '-1GB', '8 gigs', 'false']) {
      assert.throws(
        () => read(`disk: ${size}`),
        /agent\.limits\.disk.* cannot be .*such as 20GB, or none/,
        size,
      );
    }
    assert.throws(() => read('memory: 8MB'), /agent\.limits\.memory.* at least 128MB/);
    assert.throws(() => read('processes: 0'), /at least 64, or none/);
    assert.throws(() => read('processes: 2.048'), /a whole number/);
    assert.throws(() => read('memroy: 1GB'), /memory/);
  });
});
