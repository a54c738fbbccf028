import assert from 'node:assert/strict';
import { planNextSteps } from '../../../src/domain/plan.ts';
import { waitsInQueue } from '../../../src/domain/stage.ts';
import { message, redCi } from './samples.ts';
import { inReview } from './story.ts';

describe('a pull request in the merge queue', () => {
  const consider = (story, refusal) =>
    story.take({ kind: 'mergeConsidered', asked: story.ticket.merge.asked, refusal });
  const move = ({ ticket }) =>
    planNextSteps(ticket, { paused: false, autoMerge: true, idleBudget: 1 }).move.kind;

  const reasons = {
    'a stop': (story) => story.take({ kind: 'stop', by: 'owner', to: story.ticket.origin }),
    'a message': (story) => story.hear(message()),
    'red CI': (story) => story.hear(redCi('c1')),
  };
  for (const [reason, happen] of Object.entries(reasons)) {
    it(`is taken out before anything else follows from ${reason}`, () => {
      const story = consider(inReview(), waitsInQueue);
      assert.equal(move(story), 'wait');
      assert.equal(move(happen(story)), 'merge');
      assert.notEqual(move(consider(story, 'Taken out.')), 'merge');
    });
  }
});
