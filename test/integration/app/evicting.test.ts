import assert from 'node:assert/strict';
import { tidyDirectories } from '../../../src/app/scheduling/evict-directories.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { question } from '../../unit/domain/story.ts';
import { accept, memoryLedger } from '../../unit/ledger/memory-ledger.ts';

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
      await tidyDirectories({
        ...{ ledger, keepDirectories },
        evictClone: async () => done.push('evicted'),
        removeDirectory: async () => done.push('removed'),
        mirror: { forget() {}, keepOnly: async (inUse) => done.push(await inUse()) },
      });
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
});
