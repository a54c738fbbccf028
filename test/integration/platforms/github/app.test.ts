import assert from 'node:assert/strict';
import { parseCommand } from '../../../../src/intake/commands.ts';
import { failsAs, idOf, permit, Reader, useStage } from './stage.ts';

describe('GitHub under an App', () => {
  let github, connect, owner, app;
  useStage((stage) => {
    ({ github, connect, owner } = stage);
    app = github.installApp();
  });

  const asApp = (options = {}, id = app.id) =>
    connect({ app: { id, privateKey: app.privateKey, onToken() {} }, ...options });
  const reply = (thread) => ({ key: 'k', to: { thread: idOf(thread) }, text: 'On it, says @steward-app' });
  async function polling(options) {
    const reader = new Reader(await asApp(options));
    await reader.poll();
    return reader;
  }

  for (const [where, prefix] of [
    ['github.com', ''],
    ['an Enterprise Server', '/api/v3'],
  ]) {
    it(`answers to both spellings, and not to itself, on ${where}`, async () => {
      const before = github.requests.length;
      const reader = await polling({ apiUrl: github.url + prefix });
      const issue = await owner.openIssue('@steward-app fix it');
      await owner.comment(issue, '@Steward-App[bot] stop');
      await owner.comment(issue, '@steward-bot hello');
      await reader.source.send(reply(issue), permit);
      const triggers = await reader.poll();
      assert.deepEqual(
        triggers.map(({ addressee }) => addressee),
        ['steward', 'steward', 'others'],
      );
      assert.equal(parseCommand(triggers[1].text, reader.source.handles)?.name, 'stop');
      assert.equal(await reader.source.find(reply(issue)), (await issue.expectReply(/On it/)).url);
      const elsewhere = github.requests.slice(before).filter(({ path }) => !path.startsWith(prefix));
      assert.deepEqual(
        elsewhere.map(({ path, status }) => [path, status]),
        prefix ? [['/api/graphql', 200]] : [],
      );
    });
  }

  async function mayPush({ url, token }) {
    const headers = { authorization: `Basic ${btoa(`x-access-token:${token}`)}` };
    return (await fetch(`${url}/info/refs?service=git-receive-pack`, { headers })).ok;
  }

  it('gives git a working token while new ones are rate-limited', async () => {
    const source = await asApp();
    const limit = github.faults.retryAfter({ path: /access_tokens$/ }, { seconds: 60 });
    assert.deepEqual([await mayPush(await source.remote('fetch')), limit.hits], [true, 1]);
  });

  it('gives git a working token after the earlier ones have expired', async () => {
    const source = await asApp();
    const early = await source.remote('push');
    app.expireTokens();
    assert.deepEqual([await mayPush(early), await mayPush(await source.remote('push'))], [false, true]);
  });

  it('waits for a new token to work, and asks for no other', async () => {
    app.tokenDelay = 250;
    const issue = await owner.openIssue('one');
    const source = await asApp();
    await source.send(reply(issue), permit);
    assert.deepEqual([issue.replies().length, app.tokens.length], [1, 1]);
    app.expireTokens();
    await source.send({ ...reply(issue), key: 'second' }, permit);
    assert.deepEqual([issue.replies().length, app.tokens.length], [2, 2]);
  });

  it('gives git a new token only once it works, and then the same one', async () => {
    const source = await asApp();
    app.tokenDelay = 250;
    const first = await source.remote('push');
    assert.equal(await mayPush(first), true);
    assert.equal((await source.remote('fetch')).token, first.token);
  });

  it('does not wait on a thread that is missing', async () => {
    await assert.rejects((await asApp()).read('github:99'), failsAs('gone'));
    assert.ok(github.requests.filter(({ status }) => status === 404).length <= 2);
  });

  it('renews an expired token once for all its callers, and posts once', async () => {
    const source = await asApp();
    const issue = await owner.openIssue('one');
    app.expireTokens();
    await Promise.all([
      source.send(reply(issue), permit),
      source.read(idOf(issue)),
      source.read(idOf(issue)),
    ]);
    assert.deepEqual([issue.replies().length, app.tokens.length], [1, 2]);
  });

  it('pays for idle polls only once for each token, whatever git uses', async () => {
    const reader = await polling();
    const charge = async () => {
      const before = github.requests.length;
      await reader.nothing(5);
      return github.requests.slice(before).filter(({ status }) => status === 200).length;
    };
    await reader.source.remote('push');
    assert.equal(await charge(), 0);
    app.expireTokens();
    assert.deepEqual([await charge(), await charge()], [3, 0]);
  });

  it('takes a write that got no token for refused, not for unclear or gone', async () => {
    const source = await asApp();
    const issue = await owner.openIssue('one');
    app.expireTokens();
    github.faults.down({ path: '/access_tokens', times: 1 });
    await assert.rejects(source.send(reply(issue), permit), failsAs('refused'));
    app.installed = false;
    await assert.rejects(source.send(reply(issue), permit), {
      fault: { kind: 'refused' },
      message: /installed/,
    });
    app.installed = true;
    await source.send(reply(issue), permit);
    assert.equal(issue.replies().length, 1);
  });

  it('names the fix for a wrong id and a missing installation', async () => {
    await assert.rejects(asApp({}, '7'), { name: 'SetupError', message: /rejected the key.*GITHUB_APP_ID/ });
    app.installed = false;
    await assert.rejects(asApp(), { name: 'SetupError', message: /not installed on acme\/docs/ });
  });

  it('starts under a name that the repository has given up', async () => {
    github.rename('acme/handbook');
    assert.equal((await (await asApp()).remote('push')).url, github.cloneUrl);
  });
});
