import assert from 'node:assert/strict';
import { PollLoop } from '../../../src/app/triage/poll-loop.ts';
import { eventually } from '../../support/eventually.ts';

const hour = 3_600_000;
const quiet = { failed: false, wait: hour, hasHints: false };

describe("a source's loop of polls", () => {
  let loop, polls, stopping;
  beforeEach(() => ([loop, polls, stopping] = [new PollLoop(), [], new AbortController()]));
  afterEach(() => stopping.abort());

  /** Each poll gets the next of the answers, and a quiet one after those. */
  function period(key, length, ...answers) {
    const running = loop.run({ key, length, signal: stopping.signal }, async ({ key, readsHints }) => {
      polls.push(`${key} ${readsHints ? 'hints' : 'routine'}`);
      const answer = answers.shift();
      return { ...quiet, ...(typeof answer === 'function' ? answer() : answer) };
    });
    running.catch(() => undefined);
    return running;
  }
  const expectPolls = (...wanted) => eventually(() => (assert.deepEqual(polls, wanted), true));

  it('polls at once for a hint, also for one that comes during a poll', async () => {
    void period('a', hour, () => loop.wake());
    await expectPolls('a/1 routine', 'a/2 hints');
    loop.wake();
    await expectPolls('a/1 routine', 'a/2 hints', 'a/3 hints');
  });

  it('lets no flood of hints starve a poll that is due', async () => {
    loop.wake();
    void period('a', hour, { hasHints: true }, { hasHints: true }, { hasHints: true });
    await expectPolls('a/1 hints', 'a/2 routine', 'a/3 hints', 'a/4 hints');
  });

  it('keeps its pace and its hints from one period to the next', async () => {
    assert.deepEqual(await period('a', 300), { polls: 1, failed: 0 });
    assert.deepEqual(await period('b', 10), { polls: 0, failed: 0 });
    loop.wake();
    void period('c', hour);
    await expectPolls('a/1 routine', 'c/1 hints');
  });

  it('keeps the hints of a poll that threw for the next attempt', async () => {
    const first = period(
      'a',
      hour,
      () => loop.wake(),
      () => assert.fail('The ledger is busy.'),
    );
    await assert.rejects(first, /busy/);
    void period('b', hour);
    await expectPolls('a/1 routine', 'a/2 hints', 'b/1 hints');
  });

  it('waits as long as a failure asks, whatever hints come', async () => {
    assert.deepEqual(await period('a', 300, { failed: true, hasHints: true }), { polls: 1, failed: 1 });
    loop.wake();
    assert.deepEqual(await period('b', 10), { polls: 0, failed: 0 });
  });

  it('ends the period of a workflow that was replaced, and its own when it is cancelled', async () => {
    const first = period('a', hour);
    await expectPolls('a/1 routine');
    const second = period('b', hour);
    await first;
    loop.wake();
    await expectPolls('a/1 routine', 'b/1 hints');

    stopping.abort();
    await assert.rejects(second, { name: 'AbortError' });
    assert.equal(loop.isRunning, false);
  });
});
