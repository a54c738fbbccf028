import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { evictMirrors, tidyDirectories } from '../../../src/app/scheduling/evict-directories.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { withOnlyRepository } from '../../support/only-repository.ts';
import { question } from '../../unit/domain/story.ts';
import { accept, memoryLedger } from '../../unit/ledger/memory-ledger.ts';
import { line, openRemote } from '../git/remote.ts';

const day = 24 * 3_600_000;

describe('tidying directories', () => {
  it("evicts a ticket's clone once it has waited long enough, and removes all of it after its end", async () => {
    const { ledger } = await memoryLedger(1);
    const id = await accept(ledger);
    async function take(event) {
      const { epoch } = await readTicket(ledger.db, id);
      await ledger.transact((tx) => apply(tx, id, undefined, { epoch, ...event }));
    }
    async function tidied(keepDirectories) {
      const done = [];
      await tidyDirectories(
        withOnlyRepository({
          ...{ ledger, keepDirectories },
          evictClone: async () => done.push('evicted'),
          removeDirectory: async () => done.push('removed'),
          mirror: { forget() {}, keepOnly: async (inUse) => done.push(await inUse()) },
        }),
      );
      return done;
    }

    await take({ kind: 'prepared', result: { passed: true, output: '' } });
    await take({ kind: 'turnBegan', instructions: '', promptRevision: 0 });
    assert.deepEqual(await tidied(0), []);
    await take({ kind: 'reported', report: question });
    await take({ kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [] } });
    assert.deepEqual([await tidied(3_600_000), await tidied(0)], [[], ['evicted']]);
    await take({ kind: 'stop', by: 'owner' });
    await take({ kind: 'assignmentEnded' });
    assert.deepEqual(await tidied(0), ['removed', []]);
  });

  it('evicts a long idle mirror once no ticket can need it, and makes it again at the next use', async () => {
    const { ledger } = await memoryLedger(1);
    const t = await openRemote();
    try {
      const repo = withOnlyRepository({
        ...{ ledger, keepDirectories: 0, mirror: t.mirror, forge: {}, log: { info() {} } },
        ...{ evictClone: async () => undefined, removeDirectory: async () => undefined },
      });
      const served = [{ key: 'github' }, { key: 'github:2' }];
      repo.repositories.served = () => served;
      const isKept = () => existsSync(join(t.dir, 'mirror'));
      const isKeptAfter = (days) => evictMirrors(repo, Date.now() + days * day).then(isKept);
      const start = async () => {
        const commits = await t.mirror.commits(line, []);
        commits.bundle.destroy();
        return commits.start;
      };
      const id = await accept(ledger);
      assert.equal(isKept(), false);
      await start();

      assert.equal(await isKeptAfter(8), true, 'Its ticket is open');
      for (const event of [{ kind: 'stop', by: 'owner' }, { kind: 'assignmentEnded' }]) {
        const { epoch } = await readTicket(ledger.db, id);
        await ledger.transact((tx) => apply(tx, id, undefined, { epoch, ...event }));
      }
      assert.equal(await isKeptAfter(8), true, 'Its ticket still has a directory');
      await tidyDirectories(repo);
      assert.equal(await isKeptAfter(6), true, 'It has not rested long');
      const other = served.pop();
      assert.equal(await isKeptAfter(8), true, 'It is the only one');
      served.push(other);
      assert.equal(await isKeptAfter(8), false);

      assert.equal(await start(), t.person.head());
    } finally {
      t.remove();
    }
  });
});
