import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { runPeriodically } from '../../../src/service/chores.ts';

describe('chores', () => {
  it('print no warning of a leak, however many wait', async () => {
    const warn = mock.method(process, 'emitWarning', () => undefined);
    const chore = { name: 'rest', interval: 3_600_000, run: async () => undefined };
    const chores = runPeriodically(Array(20).fill(chore), undefined);
    warn.mock.restore();
    await chores.close();
    assert.equal(warn.mock.callCount(), 0);
  });
});
