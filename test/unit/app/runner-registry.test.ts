import assert from 'node:assert/strict';
import { checkRunnerPresence, checkIn } from '../../../src/app/scheduling/runner-registry.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { minutes } from '../domain/samples.ts';
import { accept, memoryLedger } from '../ledger/memory-ledger.ts';

describe('a runner that is away', () => {
  const north = { name: 'north', boot: 'one', first: false, maxWorkers: 1, tickets: [] };

  /** With one ticket on it. */
  async function away(interval = 0.5) {
    const { ledger } = await memoryLedger(0);
    const start = Date.now();
    const at = (minute, work) => ledger.transact((tx) => work({ ...tx, now: start + minute * minutes }));
    await at(0, (tx) => checkIn(tx, north, 10 * minutes));
    const id = await accept(ledger);
    /** Calls the roll at each step, and says whether the ticket's first assignment still runs. */
    async function pass(from, to, step = interval) {
      for (let minute = from + step; minute <= to; minute += step)
        await at(minute, (tx) => checkRunnerPresence(tx, tx.now - step * minutes, interval * minutes));
      return (await readTicket(ledger.db, id)).assignments[0].state === 'running';
    }
    return { ledger, at, pass };
  }

  it('loses its tickets, also if it keeps starting without ever working', async () => {
    const { at, pass } = await away();
    assert.equal(await pass(0, 9), true);
    await at(9, (tx) => checkIn(tx, { ...north, boot: 'two', first: true }, 10 * minutes));
    assert.equal(await pass(9, 11), false);
  });

  it('loses them also if the roll is called only every few minutes', async () => {
    const { pass } = await away(4);
    assert.equal(await pass(0, 8), true);
    assert.equal(await pass(8, 12), false);
  });

  it('keeps them through a pause, and through an outage that stopped the roll', async () => {
    const { ledger, pass } = await away();
    await writeFact(ledger.db, 'pausedAt', '1');
    assert.equal(await pass(0, 20), true);
    await writeFact(ledger.db, 'pausedAt', undefined);
    assert.equal(await pass(20, 40, 20), true);
    assert.equal(await pass(40, 49), true);
    assert.equal(await pass(49, 51), false);
  });
});

describe('a runner whose disk is full', () => {
  it('is a problem, and gets no ticket until it has room', async () => {
    const { ledger } = await memoryLedger(0);
    const north = { name: 'north', boot: 'one', first: false, maxWorkers: 1, tickets: [] };
    const id = await accept(ledger);
    async function afterCheckIn(isDiskFull) {
      await ledger.transact((tx) => checkIn(tx, { ...north, isDiskFull }, 10 * minutes));
      const problems = (await readProblems(ledger.db)).map(({ kind }) => kind);
      return [(await readTicket(ledger.db, id)).runner, problems];
    }

    assert.deepEqual(await afterCheckIn(true), [null, ['diskFull']]);
    assert.deepEqual(await afterCheckIn(false), ['north', []]);
  });
});
