import assert from 'node:assert/strict';
import { eventually } from '../../../support/eventually.ts';
import { freePort } from '../../../support/ports.ts';
import { permit } from '../github/stage.ts';
import { addMany, close, desk, github, open, start, withResolvers } from './github-desk.ts';

describe("GitHub's account under an App", () => {
  let app;
  beforeEach(async () => {
    await open();
    addMany(2);
    addMany(2, 'other');
    addMany(1, 'stranger');
    app = github.installApp();
    app.install('other', ['other/lib-0']);
    app.install('stranger');
  });
  afterEach(close);
  const startApp = (options = {}) =>
    start({
      repositories: ['acme/*', 'other/*'],
      app: { id: app.id, privateKey: app.privateKey, onToken() {} },
      ...options,
    });
  const askApp = (name, words) => github.in(name).as('owner').openIssue(`@steward-app ${words}`);

  it('works across its installations, and gives git a token for one repository', async () => {
    await startApp();
    assert.deepEqual(desk.served(), ['acme/docs', 'acme/lib-0', 'acme/lib-1', 'other/lib-0']);
    assert.match(desk.listing.notes.join(), /other has given the App steward-app only selected repositories/);
    const { token } = await desk.forgeOf('acme/lib-0').remote('push');
    const reach = async (name) =>
      (await fetch(`${github.url}/repos/${name}`, { headers: { authorization: `Bearer ${token}` } })).status;
    assert.deepEqual([await reach('acme/lib-0'), await reach('acme/lib-1')], [200, 404]);

    const [key, source] = [desk.keyOf('other/lib-0'), desk.forgeOf('other/lib-0')];
    const issue = await askApp('other/lib-0', 'over there');
    const { thread } = await desk.until(() => desk.message('over there'));
    github.in('other/lib-0').rename('acme/moved');
    await desk.until(() => desk.keyOf('acme/moved') === key);
    await source.send({ key: 'k', to: { thread }, text: 'Moved along' }, permit);
    await issue.expectReply('Moved along');
  });

  it('goes on with one installation while another fails or is suspended', async () => {
    await startApp();
    const installation = app.installationOn('other');
    // A token that has never worked would be waited for.
    for (const name of ['acme/docs', 'other/lib-0']) await desk.forgeOf(name).defaultBranch();
    app.expireTokens();
    const outage = github.faults.down({ path: `/${installation.id}/access_tokens` });
    await askApp('acme/lib-1', 'still heard');
    await desk.poll(6);
    assert.ok((await desk.message('still heard')) && desk.keyOf('other/lib-0'));
    outage.clear();
    installation.suspend();
    await desk.until(async () => /suspended on other/.test((await desk.problems()).join()));
    assert.equal(desk.keyOf('other/lib-0'), undefined);
  });

  it('hears one installation while another hangs, and that one once it answers', async () => {
    await startApp({ pollInterval: 500, requestTimeout: 3_600_000 });
    const { promise, resolve } = withResolvers();
    const { authorization } = github.requests.findLast(({ path }) =>
      path.endsWith('/installation/repositories'),
    ).headers;
    const hang = github.faults.before(
      { when: ({ headers }) => headers.authorization === authorization },
      () => promise,
    );
    try {
      await askApp('other/lib-0', 'held up');
      await askApp('acme/lib-1', 'beside it');
      await desk.until(() => desk.message('beside it'));
      // The sixth poll lists the repositories.
      await desk.poll(6);
      assert.ok(hang.hits === 2 && !(await desk.message('held up')));
    } finally {
      resolve();
    }
    await desk.until(() => desk.message('held up'));
  });

  it('starts though the first installation gets no token', async () => {
    github.faults.down({ path: `/${app.installationOn('acme').id}/access_tokens` });
    await startApp();
    assert.deepEqual(desk.served(), ['other/lib-0']);
    assert.match((await desk.problems()).join(), /Cannot list acme/);
  });

  it("lists again when its webhook tells of a new repository, and not for a stranger's installation", async () => {
    const webhook = { host: '127.0.0.1', port: await freePort(), secret: 'a-long-secret' };
    await startApp({ webhook, pollInterval: 3_600_000 });
    const listening = await desk.listen();
    try {
      const deliveries = github.addAppWebhook(`http://127.0.0.1:${webhook.port}/github`, webhook.secret);
      app.install('nobody');
      await askApp('stranger/lib-0', 'no');
      await deliveries.idle();
      assert.deepEqual(await desk.db.selectFrom('hints').selectAll().execute(), []);
      app.installationOn('other').add('other/lib-1');
      await eventually(async () => (await desk.readHints(), desk.keyOf('other/lib-1')));
    } finally {
      await listening.close();
    }
  });
});
