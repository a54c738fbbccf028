import assert from 'node:assert/strict';
import type { Ledger } from '../../../src/ledger/ledger.ts';
import { addSpending, cappedUntil } from '../../../src/ledger/spending.ts';
import { budgets } from '../domain/samples.ts';
import { memoryLedger } from './memory-ledger.ts';

describe('the daily cost cap', () => {
  const midnight = Date.parse('2027-01-01T00:00:00Z');
  const day = 24 * 60 * 60 * 1000;
  let ledger: Ledger;
  beforeEach(async () => ({ ledger } = await memoryLedger(1, { ...budgets, dailyCost: 2 })));
  afterEach(() => ledger.close());

  const spend = (now: number, cost: number) => ledger.transact((tx) => addSpending({ ...tx, now }, cost));
  const until = (now: number) => ledger.transact((tx) => cappedUntil({ ...tx, now }));

  it("is reached by the day's sum, and lifts at midnight UTC", async () => {
    await spend(midnight - day, 1.5);
    assert.equal(await until(midnight - 2), undefined);
    await spend(midnight - 2, 0.5);
    assert.deepEqual([await until(midnight - 1), await until(midnight)], [midnight, undefined]);
  });

  it('counts each day from nothing', async () => {
    await spend(midnight - 1, 1.5);
    await spend(midnight, 1.5);
    assert.equal(await until(midnight), undefined);
    await spend(midnight, 0.5);
    assert.equal(await until(midnight), midnight + day);
  });
});
