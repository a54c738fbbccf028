import assert from 'node:assert/strict';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { statePaths } from '../../../../src/config/state-paths.ts';
import { lfsPointer } from '../../../support/github/http/storage.ts';
import { accept, commit, report, sh } from '../../../support/parts.ts';
import { onGitea } from './gitea-stage.ts';

describe("a maintainer's work on a real Gitea", function () {
  // The stories take seconds. The limit is for a machine that is busy with much else.
  this.timeout(300_000);
  const stage = onGitea({
    conventions: {
      draft: true,
      reviewers: ['nobody-here', 'writer'],
      labels: ['deps', 'unknown'],
      signOff: true,
    },
  });
  const owner = () => stage.gitea.as('owner');
  const read = ({ number }) => stage.gitea.get(`pulls/${number}`);
  let pull;

  before(() => owner().rest('POST', 'labels', { name: 'deps', color: '#336699' }));

  it('backports a commit to a release branch', async () => {
    await owner().rest('POST', 'branches', { new_branch_name: 'release/1.x' });
    await owner().rest('POST', 'tags', { tag_name: 'v1.0.0', target: 'main', message: 'One' });
    const fix = await owner().push('main', { 'docs/fix.md': 'Fixed.\n' });
    stage.onEval((turn) => accept(turn, { base: 'release/1.x' }));
    const { issue, turn } = await stage.working('backport the fix to release/1.x');
    await sh(turn, `git cherry-pick -x ${fix}`);
    assert.match(await sh(turn, 'git describe'), /^v1\.0\.0-1-g/);
    await report(turn, 'ready');

    const backport = await stage.expectPullRequest();
    await stage.expectReply(issue, backport.html_url);
    assert.equal(backport.base.ref, 'release/1.x');
    assert.equal(await stage.gitea.file(backport.head.sha, 'docs/fix.md'), 'Fixed.\n');
  });

  it("bumps a dependency with a 4,000-line lock file, under the house's rules", async () => {
    const { issue, turn } = await stage.working('bump left-pad');
    await commit(turn, { 'package.json': '{}\n' });
    await sh(turn, 'seq 4000 > package-lock.json && git add -A && git commit -qm "Lock it"');
    await report(turn, 'ready', { title: 'Bump @types/node', body: 'First words.', resolves: true });

    pull = await stage.expectPullRequest();
    await stage.expectReply(
      issue,
      /^<!--.*\s+Opened [^]*has no label unknown[^]*could not ask `nobody-here`/,
    );
    const { title, draft, labels, requested_reviewers: reviewers } = await read(pull);
    assert.deepEqual(
      [title, draft, labels.map(({ name }) => name), reviewers.map(({ login }) => login)],
      ['WIP: Bump @types/node', true, ['deps'], ['writer']],
    );
  });

  it('gives it a new title and description with no commit, and leaves it a draft', async () => {
    await owner().comment(pull, '@steward-bot call it something else');
    await report(await stage.nextTurn(), 'ready', {
      summary: 'Renamed.',
      title: 'Update the types',
      body: 'New words.',
    });

    await stage.expectReply(pull, /-->\s+Renamed\.$/);
    const { title, body } = await read(pull);
    assert.equal(title, 'WIP: Update the types');
    assert.match(body, /\n\nNew words\.\n\nCloses #\d+$/);
  });

  it("squashes its commits, and keeps a person's title", async () => {
    await owner().rest('PATCH', `pulls/${pull.number}`, { title: 'My own title' });
    await owner().comment(pull, '@steward-bot squash these');
    const turn = await stage.nextTurn();
    await sh(turn, 'git reset -q --soft origin/main && git commit -qm "Update the types"');
    await report(turn, 'ready', { title: 'Not this one' });

    await stage.expectReply(pull, /It replaces my commits[^]*I left the title/);
    const { title, head } = await read(pull);
    const [tip] = await stage.gitea.get(`commits?sha=${head.ref}&limit=1`);
    assert.deepEqual([title, tip.parents[0].sha], ['My own title', pull.base.sha]);
    assert.match(tip.commit.message, /^Update the types\n\nSigned-off-by: steward-bot <.*>\n$/);
  });

  it('commits an LFS file, which the next clone gets from Gitea', async () => {
    const { issue, turn } = await stage.working('add the logo');
    await commit(turn, { '.gitattributes': '*.png filter=lfs -text\n', 'logo.png': 'The logo' });
    await report(turn, 'ready');

    const { head, html_url } = await stage.expectPullRequest();
    await stage.expectReply(issue, html_url);
    const { url, tokens } = stage.gitea;
    const get = async (route: string) => {
      const headers = { authorization: `token ${tokens.owner}` };
      return (
        await fetch(`${url}/api/v1/repos/acme/docs/${route}/logo.png?ref=${head.sha}`, { headers })
      ).text();
    };
    assert.deepEqual([await get('raw'), await get('media')], [lfsPointer('The logo'), 'The logo']);

    await owner().forcePush('main', head.sha);
    const { mirrors } = statePaths(stage.steward.stateDir);
    for (const name of await readdir(mirrors)) await rm(join(mirrors, name, 'lfs'), { recursive: true });
    assert.equal(await sh((await stage.working('look at the logo')).turn, 'cat logo.png'), 'The logo');
  });
});
