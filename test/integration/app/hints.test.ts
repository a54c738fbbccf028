import assert from 'node:assert/strict';
import { PollLoops } from '../../../src/app/triage/poll-loops.ts';
import { pollOnce } from '../../../src/app/triage/poll-once.ts';
import { rigged } from './rig.ts';

describe("a source's hint", () => {
  const stage = rigged();

  it('outlasts a poll that fails, until a poll that had it is stored', async () => {
    const { control } = await stage.start();
    const loops = new PollLoops(control);
    const given = [];
    const poll = (during) => {
      const read = async (request) => (
        given.push(request.hints),
        await during(),
        control.forge.poll(request)
      );
      const options = { key: `poll ${given.length}`, readsHints: true, signal: new AbortController().signal };
      return pollOnce(control, { ...control.forge, poll: read }, options);
    };

    await loops.hint('github', 'first');
    await assert.rejects(poll(() => Promise.reject(new Error('The poll fails'))));
    await poll(() => loops.hint('github', 'first'));
    await poll(() => undefined);
    await poll(() => undefined);

    assert.deepEqual(given, [['first'], ['first'], ['first'], []]);
  });
});
