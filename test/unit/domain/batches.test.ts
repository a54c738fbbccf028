import assert from 'node:assert/strict';
import { afterVerdict, roomIn, batchState } from '../../../src/domain/batch.ts';
import { grants } from '../../../src/domain/slots.ts';

const fresh = { state: 'running', pause: null, trial: { passed: 0, failed: 0 }, failures: 0 };
const after = (verdicts: string) =>
  [...verdicts].reduce((batch, each) => afterVerdict(batch, each === '+' ? 'passed' : 'failed'), fresh);

describe("a batch's rules", () => {
  it('let two of the first three decide, and five failures in a row after that', () => {
    const pauses = ['++', '-++', '--', '+--', '--+', '++----', '++----+----', '++-----'].map(
      (each) => after(each).pause,
    );
    assert.deepEqual(pauses, [null, null, 'trial', 'trial', 'trial', null, null, 'failures']);
  });

  it('begin no fourth until the trial has passed, also while one of the three waits for a person', () => {
    assert.equal(roomIn(fresh, { waiting: 50 }, 9), 3);
    assert.equal(roomIn(after('+-'), { question: 1 }, 9), 0);
    assert.equal(roomIn(after('+-'), { skipped: 1 }, 9), 1);
    assert.equal(roomIn(after('++'), { working: 1, approval: 20 }, 9), 9);
  });

  it('show a pause only while it holds something back', () => {
    const states = [{ waiting: 1 }, { working: 1 }, { failed: 3 }].map((counts) =>
      batchState(after('--'), counts),
    );
    assert.deepEqual(states, ['paused', 'running', 'finished']);
  });
});

describe('background work', () => {
  const request = (ticket, since, isBackground) => ({
    ticket,
    repository: ticket,
    since,
    byPerson: false,
    runner: null,
    isBackground,
  });
  const granted = (maxWorkers, held, heldInBackground, requests) =>
    grants([{ runner: 'local', maxWorkers, held }], requests, new Map(), heldInBackground).map(
      ({ ticket }) => ticket,
    );
  const older = [request('a', 1, true), request('b', 2, true), request('c', 3, true)];

  it('leaves a slot free, unless there is only one', () => {
    assert.deepEqual(
      [granted(3, 0, 0, older), granted(3, 2, 2, older), granted(1, 0, 0, older)],
      [['a', 'b'], [], ['a']],
    );
  });

  it('goes after a request that came later', () => {
    assert.deepEqual(granted(1, 0, 0, [...older, request('person', 9, false)]), ['person']);
  });
});
