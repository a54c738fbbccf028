import assert from 'node:assert/strict';
import { problemsOf } from '../../../src/ledger/problems.ts';
import { noteCostReport } from '../../../src/ledger/spending.ts';
import { budgets } from '../domain/samples.ts';
import { memoryLedger } from './memory-ledger.ts';

describe('a run that brings no cost', () => {
  it('is a problem under a cap that covers it, until a cost comes', async () => {
    const { ledger } = await memoryLedger(1, { ...budgets, ticketCost: 2, dailyCost: undefined });
    const after = async (role, cost) => {
      await ledger.transact((tx) => noteCostReport(tx, role, cost));
      return (await problemsOf(ledger.db)).map(({ kind }) => kind);
    };
    try {
      assert.deepEqual(await after('router', undefined), []);
      assert.deepEqual(await after('agent', 0), ['costUnreported']);
      assert.deepEqual(await after('agent', 0.1), []);
    } finally {
      await ledger.close();
    }
  });
});
