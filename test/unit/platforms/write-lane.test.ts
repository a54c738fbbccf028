import assert from 'node:assert/strict';
import { RepositoryIds } from '../../../src/platforms/shared/ids.ts';
import { WriteLane } from '../../../src/platforms/shared/write-lane.ts';

describe("an account's lane of writes", () => {
  it('lets repositories take turns, one write at a time, and goes on past a failure', async () => {
    const lane = new WriteLane(0);
    const log = [];
    async function send({ path }) {
      log.push(path);
      await new Promise(setImmediate);
      assert.equal(log.at(-1), path);
      if (path === '1b') throw new Error('Refused');
    }
    const results = await Promise.allSettled(
      ['1a', '1b', '1c', '2a', '2b', '3a'].map((path) =>
        lane.take(Number(path[0]), undefined, send, (write) => write('POST', path)),
      ),
    );
    assert.deepEqual(log, ['1a', '2a', '3a', '1b', '2b', '1c']);
    assert.equal(results.filter(({ status }) => status === 'rejected').length, 1);
  });
});

describe("a repository's ids", () => {
  it("claim no other repository's", () => {
    const all = ['github', 'github:47', 'github:4711'].map((key) => new RepositoryIds('github', key));
    for (const ids of all) {
      const names = all.map((other) => ids.nameIn(other.comment(5)));
      assert.deepEqual(
        names,
        all.map((other) => (other === ids ? 'comment:5' : '')),
      );
    }
  });
});
