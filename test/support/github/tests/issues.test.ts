import assert from 'node:assert/strict';
import { call, get, github, listed, REPO, statusOf, useFreshGitHub } from './fresh-github.ts';

describe('GitHub stand-in: accounts and issues', () => {
  useFreshGitHub();

  it('knows accounts by token, id and login', async () => {
    const bot = await get('/user', 'helper[bot]');
    assert.equal(bot.type, 'Bot');
    assert.equal((await get(`/user/${bot.id}`)).login, 'helper[bot]');
    assert.equal((await get('/users/helper%5Bbot%5D')).id, bot.id);
    assert.equal(await statusOf('GET /user', undefined, 'nobody'), 401);
    assert.equal(await statusOf('GET /repos/acme/unknown'), 404);
  });

  it('tells permissions and team memberships', async () => {
    github.addAccount('keeper', { permission: 'maintain' });
    github.addToTeam('acme/core', 'keeper');
    const { permission, role_name } = await get('collaborators/KEEPER/permission');
    assert.deepEqual([permission, role_name], ['write', 'maintain']);
    assert.equal(await statusOf('GET collaborators/Copilot/permission'), 404);
    assert.equal((await get(REPO, 'outsider')).permissions.push, false);
    assert.equal((await get('/orgs/acme/teams/core/memberships/keeper')).state, 'active');
    assert.equal(await statusOf('GET /orgs/acme/teams/core/memberships/writer'), 404);
  });

  it('records who did what to an issue', async () => {
    const issue = await github.as('outsider').openIssue(null);
    const owner = github.as('owner');
    await owner.label(issue, 'help wanted');
    await call('DELETE issues/1/labels/Help%20Wanted');
    await owner.assign(issue, 'steward-bot');
    await call('DELETE issues/1/assignees', { assignees: ['steward-bot'] });
    await owner.retitle(issue, 'Better');
    await owner.lock(issue);
    await owner.close(issue);
    assert.deepEqual(await get('issues'), []);
    await owner.reopen(issue);

    const events = [
      'labeled',
      'unlabeled',
      'assigned',
      'unassigned',
      'renamed',
      'locked',
      'closed',
      'reopened',
    ];
    assert.deepEqual(await listed('issues/1/events', 'event'), events);
    assert.deepEqual(await listed('issues/events', 'event'), events.toReversed());
    assert.deepEqual(await listed('issues/1/timeline', 'event'), events);
    assert.deepEqual(await listed('issues?creator=outsider', 'body'), [null]);
  });

  it('shows references from prose in the timeline, once', async () => {
    const owner = github.as('owner');
    const first = await owner.openIssue('First');
    await owner.openIssue('Only in code: `#1`');
    await owner.comment(await owner.openIssue('See #1'), first.url);
    const [reference, ...others] = await get('issues/1/timeline');
    assert.deepEqual([reference.event, reference.source.issue.number, others], ['cross-referenced', 3, []]);
  });

  it('keeps readers from what needs write access', async () => {
    const issue = await github.as('owner').openIssue('Mine');
    const comment = await github.as('owner').comment(issue, 'Mine too');
    await github.as('owner').lock(issue);
    assert.equal(await statusOf('PATCH issues/1', { state: 'closed' }, 'outsider'), 403);
    assert.equal(await statusOf('POST issues/1/labels', ['steward'], 'outsider'), 403);
    assert.equal(await statusOf(`DELETE issues/comments/${comment.id}`, undefined, 'outsider'), 403);
    assert.equal(await statusOf('POST issues/1/comments', { body: 'Hello' }, 'outsider'), 403);
    assert.equal(await statusOf('POST issues/1/comments', { body: 'Hello' }, 'writer'), 201);
  });

  it('refuses blank and oversized comments', async () => {
    await github.as('owner').openIssue('Talk');
    assert.equal(await statusOf('POST issues/1/comments', { body: ' ' }), 422);
    assert.equal(await statusOf('POST issues/1/comments', { body: 'x'.repeat(65_537) }), 422);
    assert.equal(await statusOf('POST issues/1/comments', { body: '😀'.repeat(65_536) }), 201);
  });

  it('stores a reaction once', async () => {
    const issue = await github.as('owner').openIssue('Look');
    assert.equal(await statusOf('POST issues/1/reactions', { content: 'eyes' }), 201);
    assert.equal(await statusOf('POST issues/1/reactions', { content: 'eyes' }), 200);
    assert.deepEqual(await listed('issues/1/reactions', 'content'), ['eyes']);
    await issue.expectReaction('eyes');
  });

  it('tells the last editor through GraphQL', async () => {
    const issue = await github.as('owner').openIssue('Untouched');
    const comment = await github.as('owner').comment(issue, 'Before');
    await github.as('writer').edit(comment, 'After');
    const query = 'query($ids: [ID!]!) { nodes(ids: $ids) { id } }';
    const { json } = await call('POST /graphql', {
      query,
      variables: { ids: [issue.nodeId, comment.nodeId, 'x'] },
    });
    const [untouched, edited, unknown] = json.data.nodes;
    assert.deepEqual([untouched.editor, edited.editor.login, unknown], [null, 'writer', null]);
    assert.deepEqual(
      edited.userContentEdits.nodes.map(({ diff }) => diff),
      ['After', 'Before'],
    );
    assert.equal(json.errors[0].type, 'NOT_FOUND');
  });

  it('answers for deleted accounts and for deleted and transferred issues', async () => {
    const writer = github.as('writer');
    const [deleted, moved] = [await writer.openIssue('One'), await writer.openIssue('Two')];
    await writer.comment(deleted, 'Gone with it');
    await writer.openIssue('Three');
    github.deleteIssue(deleted);
    github.transferIssue(moved);
    github.deleteAccount('writer');

    assert.equal(await statusOf('POST issues/1/comments', { body: 'Hello' }), 410);
    const { status, json } = await call('GET issues/2');
    assert.deepEqual([status, (await get(json.url)).body], [301, 'Two']);
    assert.deepEqual(await listed('issues', 'user'), [null]);
    assert.deepEqual(await get('issues/comments'), []);
  });

  it('redirects from the former name of a repository', async () => {
    github.rename('acme/new');
    const [read, write] = [await call(`GET ${REPO}`), await call('POST issues', { title: 'New' })];
    assert.deepEqual([read.status, write.status], [301, 307]);
    assert.equal((await get(read.json.url)).full_name, 'acme/new');
    assert.equal(await statusOf(`POST ${write.headers.get('location')}`, { title: 'New' }), 201);
  });

  it('pages through links, and charges nothing for an unchanged page', async () => {
    const issue = await github.as('owner').openIssue('Talk');
    for (const text of ['a', 'b', 'c']) await github.as('owner').comment(issue, text);
    const path = 'issues/1/comments?per_page=2';
    const { headers } = await call(`GET ${path}`);
    const next = /<([^>]+\/repositories\/[^>]+)>; rel="next"/.exec(headers.get('link'))[1];
    assert.deepEqual(await listed(next, 'body'), ['c']);

    const again = () => call(`GET ${path}`, undefined, { headers: { 'if-none-match': headers.get('etag') } });
    assert.equal((await again()).status, 304);
    assert.equal((await get('/rate_limit')).rate.used, 2);
    await call(`PATCH issues/comments/${(await listed(path, 'id'))[0]}`, { body: 'edited' });
    assert.equal((await again()).status, 200);
  });

  it('sorts and filters by whole-second stamps, reading `since` either way', async () => {
    const issue = await github.as('owner').openIssue('Talk');
    await github.as('owner').comment(issue, 'new');
    github.backdate(await github.as('owner').comment(issue, 'old'), 60);
    assert.deepEqual(await listed('issues/comments?sort=updated&direction=desc', 'body'), ['new', 'old']);
    const [since] = await listed('issues/comments?sort=updated', 'updated_at');
    assert.match(since, /:\d\dZ$/);
    assert.deepEqual(await listed(`issues/comments?since=${since}`, 'body'), ['old', 'new']);
    github.faults.since('exclusive');
    assert.deepEqual(await listed(`issues/comments?since=${since}`, 'body'), ['new']);
  });
});
