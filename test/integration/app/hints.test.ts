import assert from 'node:assert/strict';
import { pollOnce } from '../../../src/app/triage/poll-once.ts';
import { SourceWorkflows } from '../../../src/temporal/source-workflows.ts';
import { rigged } from './rig.ts';

describe("a source's hint", () => {
  const stage = rigged();

  it('outlasts a Temporal that is down and a poll that fails, until a poll that had it is stored', async () => {
    const { control } = await stage.start();
    const down = { workflow: { signalWithStart: () => Promise.reject(new Error('Temporal is down')) } };
    const standing = new SourceWorkflows(control, down, 'steward');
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

    await standing.ring('github', 'first');
    await assert.rejects(poll(() => Promise.reject(new Error('The poll fails'))));
    await poll(() => standing.ring('github', 'first'));
    await poll(() => undefined);
    await poll(() => undefined);

    assert.deepEqual(given, [['first'], ['first'], ['first'], []]);
  });
});
