import assert from 'node:assert/strict';
import { eventually } from '../../../support/eventually.ts';
import { startGitHub } from '../../../support/github/index.ts';
import { connectTo, failsAs, idOf, inline, openPull, permit, useStage } from './stage.ts';

describe('a connection to GitHub', () => {
  let github, connect, source, reader, owner, writer;
  useStage((stage) => ({ github, connect, source, reader, owner, writer } = stage));

  for (const [what, options, message] of [
    ['a rejected token', { token: 'wrong' }, /rejected GITHUB_TOKEN/],
    ['a token with a line break', { token: 'secret\nx' }, /^(?![^]*secret)GITHUB_TOKEN/],
    ['an unknown repository', { repository: 'acme/none' }, /acme\/none was not found.*github\.repository/],
    ['a token that cannot push', { token: 'token-outsider' }, /outsider cannot push/],
  ]) {
    it(`names the fix for ${what}`, () => assert.rejects(connect(options), { name: 'SetupError', message }));
  }

  it('gives the link for single sign-on, at the start and later', async () => {
    const issue = await owner.openIssue('one');
    const link = 'https://git.example/orgs/acme/sso?authorization_request=A1';
    github.faults.requireSignOn(link);
    const message = /^(?!.*not found).*single sign-on.*acme\/sso\?authorization_request=A1$/;
    await assert.rejects(connect(), { name: 'SetupError', message });
    await assert.rejects(source.missingPermissions([]), { message });
    await assert.rejects(source.send({ key: 'k', to: { thread: idOf(issue) }, text: 'x' }, permit), {
      fault: { kind: 'refused' },
      message,
    });
  });

  it("gives GitHub's words for any other 403", async () => {
    github.faults.fail({ path: '/acme/docs' }, 403, 'The organization has an IP allow list enabled');
    await assert.rejects(connect(), { name: 'SetupError', message: /^(?!.*not found).*IP allow list/ });
  });

  it('tells an API that is not there from one that did not answer', async () => {
    const other = await startGitHub();
    const cutOff = await connectTo(other);
    await other.close();
    await assert.rejects(connectTo(other), { name: 'SetupError', message: /github\.apiUrl/ });
    const send = () => cutOff.send({ key: 'k', to: { thread: 'github:1' }, text: 'x' }, permit);
    // A kept connection that the server has closed may be tried first.
    await eventually(() => send().catch(({ fault }) => fault.kind === 'refused'));
  });

  it('follows a repository that was renamed before the start', async () => {
    github.rename('acme/handbook');
    assert.equal((await (await connect()).remote('push')).url, github.cloneUrl);
    assert.ok(github.requests.every(({ headers }) => headers['x-github-api-version'] === '2022-11-28'));
  });

  describe('allows', () => {
    const person = (login, kind = 'person') => ({
      source: 'github',
      id: `${github.account(login).id}`,
      login,
      kind,
    });

    it('goes by login, team and real permission', async () => {
      github.addToTeam('acme/core', 'outsider');
      github.addAccount('keeper', { permission: 'maintain' });
      for (const [login, entry, expected] of [
        ['writer', 'WRITER', true],
        ['writer', 'owner', false],
        ['outsider', 'team:acme/core', true],
        ['writer', 'team:acme/core', false],
        ['writer', 'permission:write', true],
        ['writer', 'permission:maintain', false],
        ['keeper', 'permission:maintain', true],
        ['owner', 'permission:write', true],
        ['outsider', 'permission:triage', false],
        ['Copilot', 'permission:read', false],
      ]) {
        assert.equal(await source.allows(person(login), [entry]), expected, `${login} under ${entry}`);
      }
    });

    it('allows no bot, and no former holder of a login', async () => {
      assert.equal(await source.allows(person('Copilot', 'bot'), ['copilot']), false);
      assert.equal(await source.allows({ ...person('owner'), id: '1' }, ['permission:write']), false);
    });

    it("does not take a team's member for the former holder of that login", async () => {
      github.addToTeam('acme/core', 'outsider');
      assert.equal(await source.allows(person('outsider'), ['team:acme/core']), true);
      assert.equal(await source.allows({ ...person('outsider'), id: '1' }, ['team:acme/core']), false);
    });

    it('throws when GitHub cannot say, unless another entry settles it', async () => {
      github.faults.down({ path: /teams/ });
      assert.equal(await source.allows(person('writer'), ['team:acme/core', 'permission:write']), true);
      await assert.rejects(
        source.allows(person('outsider'), ['team:acme/core', 'permission:write']),
        failsAs('unclear'),
      );
      github.faults.retryAfter({}, { seconds: 60 });
      await assert.rejects(source.allows(person('owner'), ['permission:write']), failsAs('rateLimited'));
    });

    it('notices a permission that was taken away', async () => {
      const quick = await connect({ pollInterval: 10 });
      assert.equal(await quick.allows(person('writer'), ['permission:write']), true);
      github.addAccount('writer', { permission: 'read' });
      await eventually(async () => !(await quick.allows(person('writer'), ['permission:write'])));
    });
  });

  it('reads a whole discussion with its edits and related threads', async () => {
    await owner.openIssue('one');
    const pull = await openPull(owner);
    await owner.openIssue('About #2');
    const comment = await owner.comment(pull, 'See #1 and other/repo#7');
    await source.send({ key: 'k', to: { thread: idOf(pull) }, text: 'On it' }, permit);
    await writer.review(pull, { verdict: 'COMMENT', text: 'Hm', comments: [inline(2)] });
    await writer.edit(comment, 'See #1, not other/repo#7');
    await writer.retitle(pull, 'Better');

    const { posts, related } = await source.read(idOf(pull));
    assert.deepEqual(
      posts.map(({ own, text, edit }) => [own, text.replace(/c\d+/, 'id'), edit?.by.login]),
      [
        [false, 'Better', 'writer'],
        [false, 'See #1, not other/repo#7', 'writer'],
        [true, 'On it', undefined],
        [false, 'Hm\n\nOn docs/install.md:2 (id):\n\nAbout line 2', undefined],
      ],
    );
    assert.deepEqual(related, ['github:1', 'github:3']);
    await reader.poll();
    assert.deepEqual(
      posts.map(({ id }) => reader.triggers.has(id)),
      [true, true, false, true],
    );
  });
});
