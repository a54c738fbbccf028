import assert from 'node:assert/strict';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { conversationAt } from '../../../../src/app/evals/read-conversation.ts';
import { statePaths } from '../../../../src/config/state-paths.ts';
import { eventually } from '../../../support/eventually.ts';
import { lfsPointer } from '../../../support/github/http/storage.ts';
import { accept, commit, decide, report, sh, use } from '../../../support/parts.ts';
import { statusClock } from '../status-clock.ts';
import { onGitea } from './gitea-stage.ts';
import { planReviseAndApprove } from './planning.ts';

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

  it('searches, reads and labels, and does without a rerun and a resolution', async () => {
    await owner().rest('POST', '/orgs/acme/labels', { name: 'area/docs', color: '#336699' });
    await stage.changePolicy({ labels: ['deps', 'area/*', 'ghost'] });
    const old = await stage.gitea.as('outsider').openIssue('It hangs.', { title: 'The zebra parser' });
    const { issue, turn } = await stage.working('mend the zebra parser');
    const search = (query: string) => use(turn, 'search', { query });
    const found = await stage.until(async () => /^(?!No other)[^]+/.exec(await search('zebra parser'))?.[0]);
    assert.ok(found.includes(old.html_url) && !found.includes(issue.html_url), found);
    assert.match(found, /an outsider.*: `The zebra parser`\n```\nIt hangs.\n/);
    assert.match(await search('zebra OR giraffe'), /^No other/);
    assert.ok((await turn.call('label', { labels: ['ghost'] })).refused);
    await use(turn, 'label', { labels: ['DEPS', 'area/docs'] });
    await commit(turn, { 'zebra.md': 'Stripes.\n' });
    await report(turn, 'ready');
    const opened = await stage.expectPullRequest();
    await stage.expectReply(issue, opened.html_url);
    const { labels } = await stage.gitea.get(`issues/${issue.number}`);
    assert.deepEqual(labels.map(({ name }) => name).sort(), ['area/docs', 'deps']);

    await stage.gitea.ci(opened.head.sha, 'test', 'failure');
    const comments = [{ path: 'zebra.md', line: 1, text: 'Say which.' }];
    const review = await owner().review(opened, { verdict: 'COMMENT', text: '', comments });
    const [inline] = await stage.gitea.get(`pulls/${opened.number}/reviews/${review.id}/comments`);
    const next = await stage.nextTurn();
    const shown = await use(next, 'read', { thread: opened.html_url });
    assert.match(shown, /Labels: `deps`[^]*`test`: failed[^]*\+Stripes\./);
    assert.match((await next.call('rerun')).text, /only a person rerun[^]*flaky/);
    assert.match(await use(next, 'resolve', { message: `c${inline.id}` }), /only a person resolve/);
    await commit(next, { 'zebra.md': 'Black stripes.\n' });
    await report(next, 'ready');
    const [, pushed] = /Pushed (\w{7})/.exec((await stage.expectReply(opened, /Pushed /)).text);
    const last = (await stage.gitea.get(`pulls/${opened.number}/reviews`)).at(-1);
    const [answer] = await stage.gitea.get(`pulls/${opened.number}/reviews/${last.id}/comments`);
    assert.ok(answer.body.endsWith(`Addressed in ${pushed}.`), answer.body);
  });

  it("sets no exclusive label that would take a person's off", async () => {
    for (const name of ['priority/high', 'priority/low'])
      await owner().rest('POST', 'labels', { name, color: '#336699', exclusive: true });
    await stage.changePolicy({ labels: ['priority/low'] });
    const issue = await owner().openIssue('It loses data.');
    await owner().rest('POST', `issues/${issue.number}/labels`, { labels: ['priority/high'] });
    stage.onEval((turn) => decide(turn, { decision: 'triage', triage: { labels: ['priority/low'] } }));
    await owner().comment(issue, '@steward-bot label this');
    await stage.expectReply(issue, 'Labelling this');
    const labels = async () =>
      (await stage.gitea.get(`issues/${issue.number}`)).labels.map(({ name }) => name);
    assert.deepEqual(await labels(), ['priority/high']);
    await stage.expectReply(issue, /could not set `priority\/low`[^]*take off priority\/high/);
  });

  it('triages a new issue', async () => {
    await stage.changePolicy({
      mode: 'auto',
      labels: ['deps'],
      rules: [{ id: 'triage', instruction: 'Triage.' }],
    });
    const triage = { rule: 'triage', labels: ['deps'], duplicates: ['#1'], question: 'Which version?' };
    stage.onEval((turn) => decide(turn, { decision: 'triage', triage }));
    const issue = await owner().openIssue('The lock file is stale.');
    await stage.expectReply(issue, /duplicate of:\s+- http.*\/1\s+Which version\?$/);
    assert.equal((await stage.gitea.get(`issues/${issue.number}`)).labels[0].name, 'deps');
    await stage.changePolicy({ mode: 'observe', rules: [] });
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
    const next = await stage.working('look at the logo');
    assert.equal(await sh(next.turn, 'cat logo.png'), 'The logo');
    await report(next.turn, 'dropped');
    await stage.expectReply(next.issue, `dropped ${next.id}`);
  });

  it('plans first, and pushes only once the revised plan is approved', () => planReviseAndApprove(stage));

  it('keeps its status in the acknowledgement, until a person edits or deletes that', async () => {
    const pass = statusClock(() => stage.stepper.rig.app);
    // The earlier stories' comments are due too.
    const shows = (thread, pattern: RegExp) =>
      stage.until(
        async () => (
          await pass(200),
          (await stage.gitea.replies(thread)).find(({ body }) => pattern.test(body))
        ),
      );
    const tell = (turn, summary: string) => use(turn, 'report', { state: 'progress', summary });
    const askStatus = async (issue, pattern: RegExp) => {
      await owner().comment(issue, '@steward-bot status');
      await stage.expectReply(issue, pattern);
    };
    const { issue, turn } = await stage.working();
    const [posted] = await stage.gitea.replies(issue);
    const { updated_at: stamp } = await stage.gitea.get(`issues/${issue.number}`);
    await eventually(() => Date.now() > Date.parse(stamp) + 1000);
    await tell(turn, 'Begun.');
    await shows(issue, /Latest: Begun/);
    // A moved stamp would pass for an edit of the request.
    assert.equal((await stage.gitea.get(`issues/${issue.number}`)).updated_at, stamp);
    await owner().rest('PUT', `issues/${issue.number}/lock`, {});
    await tell(turn, 'Further.');
    const shown = await shows(issue, /Latest: Further/);
    assert.ok(shown.body.startsWith(posted.body));
    const { remarks } = await conversationAt(stage.control, `gitea:${issue.number}`, {
      at: issue.created_at,
    });
    assert.equal(remarks[1].text, `On it, as ${turn.id.ticket}. I will open a pull request.`);

    await owner().edit({ id: shown.id }, `${shown.body}\r\nMine.`);
    await tell(turn, 'Last.');
    for (let round = 0; round < 2; round++) await pass(700);
    await askStatus(issue, /Latest: Last[^]*Someone has edited my status comment/);
    await report(turn, 'waiting');

    const other = await stage.working();
    await owner().rest('DELETE', `issues/comments/${(await stage.gitea.replies(other.issue))[0].id}`);
    for (let round = 0; round < 3; round++) await pass(700);
    await askStatus(other.issue, /was deleted/);
    await report(other.turn, 'waiting');
  });
});
