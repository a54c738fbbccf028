import assert from 'node:assert/strict';
import { asyncLocalStorage } from '@temporalio/activity';
import { runnerActivities } from '../../../src/activities/runner.ts';
import { ready, Story } from '../domain/story.ts';

describe('a check that is taken out of the settings while it is due', () => {
  it('is not called passed', async () => {
    const story = new Story()
      .turn(ready())
      .take({ kind: 'inspected', verdict: { kind: 'clear', check: true } });
    const runner = { check: async () => undefined };
    const { check } = runnerActivities(runner, (text) => text);
    const move = { ticket: 'T-1', epoch: story.ticket.epoch };

    story.take(
      await asyncLocalStorage.run({ cancellationSignal: new AbortController().signal }, check, move, 'c1'),
    );

    assert.doesNotMatch(story.take({ kind: 'claimed', write: 'publish' }).land().replies()[0].text, /passed/);
  });
});
