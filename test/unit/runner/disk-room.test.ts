import assert from 'node:assert/strict';
import { DiskRoom } from '../../../src/runner/disk-room.ts';

describe('work on a full disk', () => {
  /** The disk gets room again as soon as the work waits for it. */
  function disk(free: number) {
    const state = { free, waits: 0 };
    const onWait = () => {
      state.waits += 1;
      state.free = 2 ** 30;
    };
    const waiting = { signal: new AbortController().signal, onWait };
    return { state, waiting, room: new DiskRoom(() => state.free) };
  }

  it('does not begin, and can be called off meanwhile', async () => {
    const { room } = disk(0);
    const stop = new AbortController();

    const work = room.once({ signal: stop.signal, onWait: () => stop.abort() }, async () =>
      assert.fail('It began'),
    );

    await assert.rejects(work, { name: 'AbortError' });
  });

  it('is done again once there is room, whether it threw or only failed', async () => {
    const { room, waiting, state } = disk(2 ** 30);
    const outcomes = [() => Promise.reject(new Error('ENOSPC')), async () => 'failed', async () => 'passed'];
    const work = () => {
      state.free = 0;
      return outcomes.shift()();
    };

    assert.equal(await room.repeating(waiting, work, (result) => result === 'passed'), 'passed');
    assert.equal(state.waits, 2);
  });

  it('fails as usual where there is room', async () => {
    const { room, waiting } = disk(2 ** 30);
    const repeat = (work) => room.repeating(waiting, work, () => false);

    assert.equal(await repeat(async () => 'failed'), 'failed');
    await assert.rejects(
      repeat(() => Promise.reject(new Error('No such branch'))),
      /No such branch/,
    );
  });
});
