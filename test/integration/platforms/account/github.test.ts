import assert from 'node:assert/strict';
import { accountOn } from '../github/stage.ts';
import { keepsTheAccountContract } from './account-contract.ts';
import { addMany, ask, close, desk, github, open, start } from './github-desk.ts';

describe("GitHub's account", () => {
  describe('under a token', () => {
    before(open);
    after(close);
    keepsTheAccountContract(() => ({
      forge: github,
      requests: github.requests,
      connect: (options) => accountOn(github, options),
    }));
  });

  describe('its queries', () => {
    beforeEach(open);
    afterEach(close);

    it("tell of a default branch's failure, and are valid in GitHub's own schema", async () => {
      addMany(2);
      await start();
      const pull = await github.as('owner').openPull({ branch: 'a', files: { 'a.md': 'a\n' } });
      const issue = await ask(github, 'watched');
      await desk.poll();
      await github.ci(github.head('main'), 'test', 'failure');
      const { key, entry } = desk.app.repositories.served()[0];
      const watched = [pull, issue].map((thread) => desk.idOf('acme/docs', thread));
      const account = await accountOn(github, { repositories: ['acme/*'] });
      const request = {
        repositories: [
          { key, entry, watched, isReady: true },
          ...['github:1', 'github:2'].map((key) => ({ key, watched: [] })),
        ],
        knownThread: async (id) => ({ pull: id === watched[0] ? {} : undefined }),
        watchesDefaultBranch: async () => true,
        signal: new AbortController().signal,
      };
      await account.glance(request);
      const { hints } = await account.glance(request);
      assert.deepEqual(hints, [{ key, hint: '{"read":"state","number":0}' }]);

      const queries = github.requests.flatMap(({ body }) => body?.query ?? []);
      const kinds = [
        'nameWithOwner',
        'fragment pull',
        'fragment issue',
        'fragment branch',
        'userContentEdits',
      ];
      const { validate } = await import('@octokit/graphql-schema');
      for (const kind of kinds)
        assert.deepEqual(validate(queries.findLast((query) => query.includes(kind))), [], kind);
    });
  });
});
