import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { createAppAuth } from '@octokit/auth-app';
import { call, get, github, listed, statusOf, useFreshGitHub } from './fresh-github.ts';

const LIB = '/repos/acme/lib';
const issue = { title: 'New' };

const withToken = (token: string, line: string, input?: unknown) =>
  call(line, input, { headers: { authorization: `Bearer ${token}` } });

async function gitStatus(name: string, service: string, token?: string) {
  const headers = token ? { authorization: `Basic ${btoa(`x-access-token:${token}`)}` } : {};
  return (await fetch(`${github.url}/${name}.git/info/refs?service=git-${service}-pack`, { headers })).status;
}

describe('GitHub stand-in: many repositories', () => {
  useFreshGitHub();

  it('numbers threads by repository, and expects posts in all of them', async () => {
    await call('POST /orgs/acme/repos', { name: 'lib', auto_init: true, private: true }, { as: 'owner' });
    const lib = github.in('acme/lib');
    assert.equal(lib.file('main', 'README.md'), '# lib\n');
    const [one, other] = [await github.as('owner').openIssue('A'), await lib.as('writer').openIssue('B')];
    assert.deepEqual([one.number, other.number], [1, 1]);
    await github.as('steward-bot').comment(other, 'On it');
    assert.deepEqual(await get('issues/1/comments'), []);
    assert.throws(() => github.assertNothingElse(), /acme\/lib\/issues\/1/);
  });

  it('lists idle repositories in pages, and makes no directory for them', async () => {
    for (let index = 0; index < 100; index++) github.addRepository(`other/lib-${index}`);
    const { json, headers } = await call('GET /user/repos?per_page=100');
    const next = /<([^>]+)>; rel="next"/.exec(headers.get('link'))[1];
    assert.deepEqual([json.length, await listed(next, 'full_name')], [100, ['other/lib-99']]);
    assert.deepEqual(await listed('/orgs/acme/repos', 'name'), ['docs']);
    assert.deepEqual(readdirSync(github.record.world.directory), []);
  });

  it('hides a private repository that an account or its token has lost, and keeps a public one readable', async () => {
    const lib = github.addRepository('acme/lib');
    const reach = async () => [
      await listed('/user/repos', 'name'),
      [await statusOf('POST issues', issue), await statusOf(`GET ${LIB}`)],
    ];
    assert.equal(await gitStatus('acme/lib', 'upload'), 401);
    github.narrowToken('steward-bot', []);
    assert.deepEqual(await reach(), [['docs'], [403, 404]]);
    github.narrowToken('steward-bot');
    lib.setPermission('steward-bot', 'none');
    assert.deepEqual(await reach(), [['docs'], [201, 404]]);
    assert.equal(await gitStatus('acme/lib', 'upload', 'token-steward-bot'), 404);
  });

  it('archives, transfers and deletes, and tells the webhooks that would hear of it', async () => {
    const hook = github.addOrganisationWebhook(`${github.url}/nowhere`, 'secret');
    const lib = github.addRepository('acme/lib');
    await lib.archive();
    assert.deepEqual([await statusOf(`GET ${LIB}`), await statusOf(`POST ${LIB}/issues`, issue)], [200, 403]);
    assert.equal(await gitStatus('acme/lib', 'receive', 'token-steward-bot'), 403);
    await lib.archive(false);
    lib.rename('other/lib');
    assert.equal(await statusOf(`GET ${LIB}`), 301);
    const successor = github.addRepository('acme/lib');
    assert.equal((await get(LIB)).id, successor.id);
    successor.delete();
    assert.deepEqual(
      [await statusOf(`GET ${LIB}`), await statusOf(`GET /repositories/${lib.id}`)],
      [404, 200],
    );
    await hook.idle();
    assert.deepEqual(
      hook.deliveries.map(({ body }) => JSON.parse(body).action),
      ['created', 'archived', 'unarchived', 'created', 'deleted'],
    );
  });

  it("keeps an App's token to its installation, and to the repositories that it was asked for", async () => {
    const [lib] = ['acme/lib', 'other/tool', 'other/secret'].map((name) => github.addRepository(name));
    const app = github.installApp();
    const hook = github.addAppWebhook(`${github.url}/nowhere`, 'secret');
    const others = app.install('other', ['other/tool']);
    const { token: key } = await createAppAuth({ appId: app.id, privateKey: app.privateKey })({
      type: 'app',
    });
    const [acme, other] = (await withToken(key, 'GET /app/installations')).json;
    const ask = ({ access_tokens_url: url }, input = {}) => withToken(key, `POST ${url}`, input);
    const names = async ({ json: { token } }) =>
      (await withToken(token, 'GET /installation/repositories')).json.repositories.map(({ name }) => name);

    const [whole, narrow, foreign] = [
      await ask(acme),
      await ask(acme, { repository_ids: [lib.id] }),
      await ask(other),
    ];
    assert.deepEqual(await Promise.all([whole, narrow, foreign].map(names)), [
      ['docs', 'lib'],
      ['lib'],
      ['tool'],
    ]);
    assert.equal((await ask(other, { repository_ids: [lib.id] })).status, 422);
    assert.equal((await withToken(foreign.json.token, `GET ${LIB}`)).status, 404);
    assert.equal(await gitStatus('acme/docs', 'receive', narrow.json.token), 403);
    assert.equal((await withToken(key, 'GET /repos/other/secret/installation')).status, 404);
    assert.equal((await withToken(key, 'GET /app')).json.installations_count, 2);

    others.remove('other/tool');
    assert.deepEqual(await names(foreign), []);
    await hook.idle();
    assert.deepEqual(
      hook.deliveries.map(({ event }) => event),
      ['installation', 'installation_repositories'],
    );
  });
});
