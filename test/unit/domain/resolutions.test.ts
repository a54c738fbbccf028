import assert from 'node:assert/strict';
import { followResolutions } from '../../../src/domain/rules/forge-tools.ts';
import { heard, inlineComment, newTicket, onPull, review } from './samples.ts';

describe('a review thread that is to be resolved', () => {
  it('stays open if a review writes in it before the push', () => {
    const resolutions = ['1', '2'].map((anchor) => ({
      to: { thread: onPull, anchor },
      text: '',
      commentedOn: 'c1',
    }));
    const ticket = { ...newTicket(), resolutions };
    followResolutions(
      { ticket },
      heard(review('commented', 'Not yet.', [inlineComment(1), inlineComment(3)])),
    );
    assert.deepEqual(ticket.resolutions, [resolutions[1]]);
  });
});
