import assert from 'node:assert/strict';
import { call, get, github, listed, statusOf, useFreshGitHub } from './fresh-github.ts';

const GUIDE = 'docs/install.md';
const fixed = () => ({ [GUIDE]: github.file('main', GUIDE).replace('instal', 'install') });
const openFix = (more = {}) => github.as('writer').openPull({ branch: 'fix/#12', files: fixed(), ...more });

describe('GitHub stand-in: pull requests', () => {
  useFreshGitHub();

  it('describes a change from real git', async () => {
    const readme = github.file('main', 'README.md');
    const pull = await openFix({ files: { ...fixed(), 'README.md': null, 'read mé.md': readme } });
    const { additions, deletions, changed_files, mergeable } = await get('pulls/1');
    assert.deepEqual([additions, deletions, changed_files, mergeable], [1, 1, 2, true]);
    assert.deepEqual(await listed('pulls/1/files', 'status'), ['modified', 'renamed']);
    assert.deepEqual(await listed('pulls/1/commits', 'sha'), [pull.head()]);
    assert.deepEqual(await listed('pulls?head=acme:fix/%2312', 'number'), [1]);
    assert.deepEqual(await get('pulls?head=acme:other'), []);
    assert.equal((await get('compare/main...fix%2F%2312')).status, 'ahead');
    assert.equal((await get('branches/fix/%2312')).commit.sha, pull.head());
    assert.equal((await get('git/ref/heads%2Ffix%2F%2312')).object.sha, pull.head());
    assert.equal((await get(`commits/${pull.head()}`)).stats.total, 2);
    assert.deepEqual(await listed(`commits/${pull.head()}/pulls`, 'number'), [1]);
    assert.deepEqual(await listed('branches', 'name'), ['fix/#12', 'main']);
    assert.equal((await get('commits?sha=fix/%2312')).length, 2);
  });

  it('refuses a second, an empty and a headless pull request', async () => {
    await openFix();
    await call('POST git/refs', { ref: 'refs/heads/same', sha: github.head('main') });
    const refusal = async (head: string) =>
      (await call('POST pulls', { title: 'T', base: 'main', head })).text;
    assert.match(await refusal('acme:fix/#12'), /already exists/);
    assert.match(await refusal('same'), /No commits/);
    assert.match(await refusal('missing'), /"field":"head"/);
  });

  it('merges only the given head, and closes the issues that the body resolves', async () => {
    const owner = github.as('owner');
    const [resolved, mentioned] = [await owner.openIssue('One'), await owner.openIssue('Two')];
    const pull = await openFix({ body: 'Fixes #1, but not #2 nor `closes #2`' });
    const stale = pull.head();
    await owner.push(pull.branch, { 'more.md': 'More\n' });

    assert.equal(await statusOf('PUT pulls/3/merge', {}, 'outsider'), 403);
    assert.equal(await statusOf('PUT pulls/3/merge', { sha: stale }), 409);
    assert.equal(await statusOf('PUT pulls/3/merge', { sha: pull.head() }), 200);
    assert.deepEqual([pull.state(), resolved.state(), mentioned.state()], ['merged', 'closed', 'open']);
    assert.match(github.file('main', GUIDE), /To install /);
    assert.equal((await get('pulls/3')).changed_files, 2);
    assert.deepEqual(await listed('issues/3/events', 'event'), ['merged', 'closed']);
    assert.equal(await statusOf('PATCH pulls/3', { state: 'open' }), 422);
  });

  it('sees a conflict when the base moves', async () => {
    await openFix();
    await github.as('owner').push('main', { [GUIDE]: 'Rewritten\n' });
    assert.equal((await get('pulls/1')).mergeable_state, 'dirty');
    assert.equal(await statusOf('PUT pulls/1/merge'), 405);
  });

  it('closes a pull request whose branch is deleted', async () => {
    const pull = await openFix();
    await github.as('owner').deleteBranch(pull.branch);
    assert.deepEqual([pull.state(), github.branches()], ['closed', ['main']]);
    assert.deepEqual(await listed('issues/1/timeline', 'event'), ['closed', 'head_ref_deleted']);
  });

  it("follows a fork's head without touching the branch of the same name", async () => {
    const [outsider, main] = [github.as('outsider'), github.head('main')];
    const pull = await outsider.openPull({ branch: 'main', files: fixed(), fork: true });
    const sha = await outsider.push('main', { 'more.md': 'More\n' }, { fork: true });
    assert.deepEqual([pull.head(), github.log('refs/pull/1/head')[0].sha], [sha, sha]);
    assert.equal((await get('pulls/1')).head.repo.full_name, 'outsider/docs');
    assert.equal(github.head('main'), main);
  });

  it('reads and writes files through the contents API', async () => {
    const { sha, content } = await get(`contents/${GUIDE}`);
    assert.match(atob(content), /instal /);
    const change = { message: 'Rewrite', content: btoa('New\n') };
    assert.equal(await statusOf(`PUT contents/${GUIDE}`, change), 422);
    assert.equal(await statusOf(`PUT contents/${GUIDE}`, { ...change, sha }), 200);
    assert.equal(github.file('main', GUIDE), 'New\n');
    assert.deepEqual(await listed('contents/docs', 'path'), [GUIDE]);
  });

  it('hides a pending review from others until it is submitted', async () => {
    const [pull, owner] = [await openFix(), github.as('owner')];
    const review = await owner.review(pull, { comments: [{ path: GUIDE, line: 3, text: 'Why?' }] });
    assert.deepEqual([await get('pulls/1/reviews'), await get('pulls/comments')], [[], []]);
    assert.deepEqual(await listed('pulls/1/reviews', 'state', 'owner'), ['PENDING']);

    await owner.submitReview(review, 'REQUEST_CHANGES');
    assert.deepEqual(await listed('pulls/1/comments', 'line'), [3]);
    assert.deepEqual(await listed(`pulls/1/reviews/${review.id}/comments`, 'body'), ['Why?']);
    await owner.dismissReview(review);
    assert.deepEqual(await listed('pulls/1/reviews', 'state'), ['DISMISSED']);
    assert.deepEqual(await listed('issues/1/timeline', 'event'), ['reviewed', 'review_dismissed']);
  });

  it("refuses comments outside the diff, and approval of one's own work", async () => {
    await openFix();
    const review = (path: string, line: number) =>
      statusOf('POST pulls/1/reviews', { event: 'COMMENT', comments: [{ path, line, body: 'Hm' }] });
    assert.deepEqual([await review('README.md', 1), await review(GUIDE, 4)], [422, 422]);
    assert.equal(await statusOf('POST pulls/1/reviews', { event: 'APPROVE' }, 'writer'), 422);
    assert.deepEqual(await get('pulls/1/reviews'), []);
  });

  it('gives each inline reply an empty review, which is no second reply', async () => {
    const pull = await openFix();
    const comments = [{ path: GUIDE, line: 3, text: 'Why?' }];
    const [{ id }] = (await github.as('owner').review(pull, { verdict: 'COMMENT', comments })).comments;
    await call(`POST pulls/1/comments/${id}/replies`, { body: 'Because' });
    await call('POST pulls/1/comments', { body: 'And so', in_reply_to: id });

    assert.deepEqual(await listed('pulls/1/reviews', 'body'), ['', '', '']);
    assert.equal((await pull.expectReply('Because')).inReplyTo, id);
    assert.equal((await pull.expectReply('And so')).inReplyTo, id);
    github.assertNothingElse();
  });

  it('edits and deletes reviews, inline comments and their reactions', async () => {
    const pull = await openFix();
    const place = { path: GUIDE, line: 3, side: 'LEFT', commit_id: pull.head() };
    const { url, diff_hunk } = (await call('POST pulls/1/comments', { ...place, body: 'Was fine' })).json;
    assert.match(diff_hunk, /\n-To instal .*$/);
    await call(`PATCH ${url}`, { body: 'Was wrong' });
    assert.equal((await get(url)).body, 'Was wrong');
    const reaction = (await call(`POST ${url}/reactions`, { content: 'eyes' })).json;
    assert.equal(await statusOf(`DELETE ${url}/reactions/${reaction.id}`), 204);
    assert.deepEqual([await statusOf(`DELETE ${url}`), await statusOf(`GET ${url}`)], [204, 404]);

    const draft = `pulls/1/reviews/${(await call('POST pulls/1/reviews', {})).json.id}`;
    await call(`PUT ${draft}`, { body: 'Thinking' });
    assert.equal((await get(draft)).body, 'Thinking');
    assert.deepEqual([await statusOf(`DELETE ${draft}`), await statusOf(`GET ${draft}`)], [200, 404]);
  });

  it('takes a pull request from a fork by REST alone, and reopens it at its new head', async () => {
    const as = { as: 'outsider' };
    const fork = (await call('POST forks', {}, as)).json.url;
    const added = await call(`PUT ${fork}/contents/a.md`, { message: 'Add', content: btoa('A\n') }, as);
    await call('POST pulls', { title: 'Add', head: 'outsider:main', base: 'main' }, as);
    await call('PUT issues/1/labels', { labels: ['docs'] });
    assert.equal((await call('PATCH pulls/1', { state: 'closed' }, as)).json.labels[0].name, 'docs');
    const removal = { message: 'Remove', sha: added.json.content.sha };
    const { commit } = (await call(`DELETE ${fork}/contents/a.md`, removal, as)).json;
    assert.equal((await call('PATCH pulls/1', { state: 'open' }, as)).json.head.sha, commit.sha);

    github.deleteAccount('outsider');
    assert.deepEqual(await listed('pulls', 'user'), [null]);
    assert.equal((await get('pulls/1')).user.login, 'ghost');
  });

  it('combines the newest status of each context, and calls none pending', async () => {
    const sha = github.head('main');
    const state = async () => (await get('commits/main/status')).state;
    assert.equal(await state(), 'pending');
    await github.ci(sha, 'test', 'failure', { as: 'status' });
    assert.equal(await state(), 'failure');
    await call(`POST statuses/${sha}`, { state: 'success', context: 'test' });
    assert.equal(await state(), 'success');
    assert.deepEqual(await listed(`commits/${sha}/statuses`, 'state'), ['success', 'failure']);
  });

  it('shows a check as a check run, and as a job with a log', async () => {
    const sha = github.head('main');
    await github.ci(sha, 'test', 'cancelled');
    await github.ci(sha, 'test', 'pending');
    await github.ci(sha, 'test', 'failure', { log: '1 failing' });
    const { check_runs } = await get(`commits/${sha}/check-runs`);
    assert.deepEqual(
      check_runs.map((run) => run.conclusion),
      ['failure', 'cancelled'],
    );

    github.faults.forbidCheckRuns();
    assert.equal(await statusOf(`GET commits/${sha}/check-runs`), 403);
    const { workflow_runs } = await get(`actions/runs?head_sha=${sha}`);
    const { jobs } = await get(`actions/runs/${workflow_runs[0].id}/jobs`);
    assert.equal((await get(jobs[0].run_url)).conclusion, (await get(jobs[0].url)).conclusion);
    const { status, headers } = await call(`GET actions/jobs/${jobs[0].id}/logs`);
    assert.equal(status, 302);
    assert.match(await (await fetch(headers.get('location'))).text(), /Z 1 failing\n$/);
  });
});
