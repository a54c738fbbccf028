import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { isOwnVariable } from '../../../src/config/secret-shapes.ts';
import { starterSettings } from '../../../src/config/starter.ts';
import { currentBodyVersion } from '../../../src/platforms/gitea/body-version.ts';
import {
  giteaForgeConventions,
  giteaIds,
  giteaReferences,
  giteaText,
} from '../../../src/platforms/gitea/conventions.ts';
import { findBreaches } from '../../../src/policy/limits.ts';

describe("Gitea's habits", () => {
  const shown = (text) => text.replaceAll('\u200B', '·');
  const read = (text, more = '') =>
    parseSettings(
      'steward.yaml',
      `${text}\nagent: { model: a/b${more} }\npolicy: { allow: [owner, "user:ann.lee"] }`,
    );
  const section = (repository = 'acme/docs', url = 'https://git.test/') =>
    `gitea: { url: "${url}", repository: ${repository} }`;

  it('keeps text from closing, reopening, pinging, embedding and drafting', () => {
    assert.equal(
      shown(giteaText.safeBody('Closes !3, reopens a/b!4, @-x [[a.png]] `@code`')),
      'C·loses !3, r·eopens a/b!4, @·-x [·[a.png]] `@code`',
    );
    assert.equal(shown(giteaText.safeBody('$ `a $ <img> `')), '$ `a $ <·img> `');
    assert.equal(shown(giteaText.safeCommitMessage('Reopen #1')), 'Reopen issue #1');
    assert.deepEqual(
      ['wip: x', '[WIP] WIP: x', 'Wipe'].map((title) => giteaText.safeTitle(title)),
      ['x', 'x', 'Wipe'],
    );
    assert.equal(giteaText.safeBody('`$HOME` and `@Input()`'), '`$HOME` and `@Input()`');
  });

  it('reads its links, also below a path', () => {
    const home = { host: 'git.test', names: ['acme/docs'] };
    const text = '!1 #2 https://git.test/forge/acme/docs/pulls/3/files https://git.test/acme/other/pulls/4';
    assert.deepEqual(giteaReferences(giteaIds).threadsReferredTo(text, home), [
      'gitea:1',
      'gitea:2',
      'gitea:3',
    ]);
  });

  it("bounds an edit of a body by the thread's stamp", () => {
    const by = (id, created_at) => ({ created_at, actor: { source: 'gitea', id, kind: 'person' } });
    const edit = (updated_at, ...events) =>
      currentBodyVersion({ body: 'a', created_at: 100, updated_at }, events, undefined).edit;
    assert.equal(edit(101), undefined);
    assert.deepEqual(edit(200, by('ann', 150)), { at: 200, isCertain: true });
    assert.deepEqual(edit(205, by('ann', 200), by('ann', 205)), { at: 199, isCertain: false });
    assert.deepEqual(edit(205, by('ann', 200), by('bob', 200), by('bob', 205)), {
      at: 200,
      isCertain: false,
    });
  });

  it('protects each folder of workflows until an exception names that one', () => {
    const limits = { protectedPaths: ['!.forgejo/workflows/**', '!**/*.yml'], maxFiles: 9, maxLines: 9 };
    const isRefused = (folder) => {
      const change = {
        commits: [{ commit: 'c1', paths: [`${folder}/workflows/ci.yml`] }],
        files: 1,
        lines: 1,
      };
      return findBreaches(change, limits, [], giteaForgeConventions.workflowFiles).length > 0;
    };
    assert.deepEqual(['.gitea', '.github', '.forgejo'].map(isRefused), [true, true, false]);
  });

  it('has settings in place of those of GitHub, which init writes', () => {
    const { gitea, github } = read(section());
    assert.deepEqual(
      [gitea.url, ...gitea.repositories, gitea.pollInterval, github],
      ['https://git.test', 'acme/docs', 10_000, undefined],
    );
    const answers = {
      gitea: 'https://git.test',
      repositories: ['acme/docs'],
      allow: ['a'],
      agent: 'opencode',
      model: 'a/b',
      sandbox: 'none',
    };
    assert.deepEqual(parseSettings('', starterSettings(answers)).gitea, gitea);
  });

  it('refuses a wrong address, and keeps its secrets from agents', () => {
    assert.throws(() => read('gitea:'), /gitea.url is missing/);
    assert.throws(() => read(section('a/b', 'https://git.test/?token=1')), /goes in GITEA_TOKEN/);
    assert.throws(() => read(section(), ', env: [GITEA_TOKEN]'), /GITEA_\*/);
    assert.ok(isOwnVariable('GITEA_WEBHOOK_SECRET'));
  });
});
