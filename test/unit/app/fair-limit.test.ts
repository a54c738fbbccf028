import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { FairLimit } from '../../../src/app/scheduling/fair-limit.ts';

describe('a fair limit', () => {
  function open(places: number) {
    const limit = new FairLimit(places);
    const ends = new Map<string, () => void>();
    const ask = (name: string, { signal } = new AbortController()) =>
      limit.run(name[0], signal, () => new Promise<void>((resolve) => ends.set(name, resolve)));
    const begun = () => setImmediate().then(() => [...ends.keys()].join(' '));
    const end = (name: string) => begun().then(() => ends.get(name)());
    return { limit, ask, begun, end };
  }

  it('gives a free place to a quiet group before the backlog of a busy one', async () => {
    const { ask, begun, end } = open(2);
    for (const name of ['a1', 'a2', 'a3', 'a4', 'b1', 'b2', 'c1']) void ask(name);
    assert.equal(await begun(), 'a1 a2');

    for (const name of ['a1', 'b1', 'a2', 'c1']) await end(name);

    assert.equal(await begun(), 'a1 a2 b1 c1 a3 b2');
  });

  it('loses no place to work that fails, or is called off while it waits', async () => {
    const { limit, ask, begun, end } = open(1);
    const calledOff = new AbortController();
    await assert.rejects(limit.run('a', calledOff.signal, () => Promise.reject(new Error('No.'))));
    void ask('a1');
    const waiting = ask('b1', calledOff);
    void ask('c1');

    calledOff.abort();
    await assert.rejects(waiting, { name: 'AbortError' });
    await end('a1');

    assert.equal(await begun(), 'a1 c1');
  });
});
