import assert from 'node:assert/strict';
import { giteaSurveyor } from '../../../src/platforms/gitea/survey.ts';
import { Glances } from '../../../src/platforms/shared/account/glances.ts';

describe("glances at Gitea's pace", () => {
  it('look at each of 1,000 pull requests every 42 polls, beside their issues, and hint once at a change', async () => {
    const [lookedAt, prints, hints] = [new Map(), new Map(), []];
    let [poll, longest, most, cursor] = [0, 0, 0, undefined];
    async function glance(subjects) {
      most = Math.max(most, subjects.length);
      for (const { id } of subjects.filter(({ isPull }) => isPull)) {
        longest = Math.max(longest, poll - (lookedAt.get(id) ?? 0));
        lookedAt.set(id, poll);
      }
      return new Map(subjects.map(({ id }) => [id, { print: prints.get(id) ?? '', isTroubled: false }]));
    }
    const surveyor = { ...giteaSurveyor(undefined), glance };
    const glances = new Glances({ name: 'gitea', surveyor, options: { pollInterval: 10_000 }, now: () => 1 });
    const watched = Array.from({ length: 2000 }, (_, index) => `gitea:${index + 1}`);

    for (poll = 1; poll <= 260; poll++) {
      if (poll === 50) prints.set('gitea:8', 'red');
      const result = await glances.next({
        cursor,
        repositories: [{ key: 'gitea', entry: {}, watched, isReady: true }],
        knownThread: async (id) => ({ pull: /[02468]$/.test(id) ? {} : undefined }),
      });
      cursor = result?.cursor ?? cursor;
      hints.push(...(result?.hints ?? []));
    }

    assert.deepEqual([lookedAt.size, longest, most], [1000, 42, 48]);
    assert.deepEqual(hints, [{ key: 'gitea', hint: '{"read":"state","number":8}' }]);
  });
});
