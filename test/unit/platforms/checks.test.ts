import assert from 'node:assert/strict';
import { haveTestedBase, standingStatuses } from '../../../src/platforms/shared/checks.ts';

const baseChangedAt = 100;

/** Each status is a state and its second. */
const testsNewBase = (...statuses: [string, number][]) =>
  haveTestedBase(
    standingStatuses(
      statuses.map(([state, updated_at], id) => ({
        id,
        state,
        updated_at,
        context: 'test',
        description: '',
        target_url: '',
      })),
    ),
    baseChangedAt,
  );

describe("a commit's statuses", () => {
  it('date a run from its first pending, however many follow', () => {
    assert.equal(testsNewBase(['pending', 90], ['success', 120]), false);
    assert.equal(testsNewBase(['pending', 90], ['pending', 110], ['success', 120]), false);
  });

  it('date a run that follows a result by itself', () => {
    assert.equal(testsNewBase(['pending', 80], ['success', 90], ['pending', 110], ['success', 120]), true);
  });
});
