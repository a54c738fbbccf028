import assert from 'node:assert/strict';
import { asyncLocalStorage } from '@temporalio/activity';
import { runnerActivities } from '../../../src/activities/runner.ts';
import { PassingFailure } from '../../../src/domain/passing-failure.ts';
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

describe('a clone that cannot be made', () => {
  it('is left for Temporal to try again during an outage, and is otherwise a failure of the ticket', async () => {
    const context = { cancellationSignal: new AbortController().signal };
    const failingWith = (error) => {
      const { prepare } = runnerActivities({ prepare: () => Promise.reject(error) }, (text) => text);
      return asyncLocalStorage.run(context, prepare, { ticket: 'T-1', epoch: 1 });
    };

    await assert.rejects(failingWith(new PassingFailure('GitHub is down.')), /GitHub is down/);
    assert.equal((await failingWith(new Error('No such branch.'))).kind, 'runnerFailed');
  });
});
