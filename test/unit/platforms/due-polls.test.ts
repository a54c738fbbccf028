import assert from 'node:assert/strict';
import { choosePolls, ReadStates } from '../../../src/platforms/shared/account/due-polls.ts';
import { RepositoryIds } from '../../../src/platforms/shared/ids.ts';
import { firstCursor } from '../../../src/platforms/shared/polling/cursor.ts';

describe('the polls that a survey chooses', () => {
  it("include a repository that has moved, whose changes its former owner's search did not show", () => {
    const states = ['acme/docs', 'elsewhere/docs'].map((name, number) => {
      const key = `gitea:${number}`;
      const cursor = JSON.stringify({ ...firstCursor(100, 'Acme/Docs'), readAt: 10_000 });
      const repository = { key, entry: { name, number }, watched: [] };
      const read = new ReadStates().of(repository, new RepositoryIds('gitea', key), cursor);
      return { ...read, changedAt: 0, isCovered: true, isUnseen: false };
    });
    const round = { now: 20_000, round: 0, isStarting: false, skipsVisits: false, quietPerPoll: 0 };
    assert.deepEqual(choosePolls(states, round), [{ key: 'gitea:1', isBrief: false }]);
  });
});
