import assert from 'node:assert/strict';
import { addHint } from '../../../../src/ledger/hints.ts';
import { lastReads } from '../../../../src/ledger/totals.ts';
import { eventually } from '../../../support/eventually.ts';
import { startGitHub } from '../../../support/github/index.ts';
import { costOf } from '../../../support/github/routes/graphql-repositories.ts';
import { stored } from '../../../support/github/state/records.ts';
import { freePort } from '../../../support/ports.ts';
import { accountOn, permit } from '../github/stage.ts';
import { keepsTheAccountContract } from './account-contract.ts';
import { AccountDesk } from './desk.ts';

describe("GitHub's account", () => {
  let github, desk;
  const open = async () => void ([github, desk] = [await startGitHub(), undefined]);
  async function close() {
    await desk?.close();
    await github.close();
  }
  const start = async (options = {}) =>
    (desk = await AccountDesk.start(await accountOn(github, { repositories: ['acme/*'], ...options }), desk));
  const addMany = (count, owner = 'acme') =>
    Array.from({ length: count }, (_, index) => github.addRepository(`${owner}/lib-${index}`));
  const ask = (handle, words) => handle.as('owner').openIssue(`@steward-bot ${words}`);
  const inside = ({ id }) => new RegExp(`^/repositories/${id}/`);

  describe('under a token', () => {
    before(open);
    after(close);
    keepsTheAccountContract(() => ({
      forge: github,
      requests: github.requests,
      connect: (options) => accountOn(github, options),
    }));
  });

  describe('at scale, with ten seconds to a poll', () => {
    const realNow = Date.now;
    let ahead = 0;
    const pass = (seconds) => (ahead += seconds * 1000);
    beforeEach(async () => {
      ahead = 0;
      Date.now = () => realNow() + ahead;
      await open();
    });
    afterEach(() => close().finally(() => (Date.now = realNow)));

    /** The most calls of any of these polls, and what they would cost in an hour of each quota. */
    async function measure(polls) {
      const [first, counts] = [github.requests.length, []];
      for (let left = polls; left > 0; left--) {
        const before = github.requests.length;
        pass(10);
        await desk.poll();
        counts.push(github.requests.length - before);
      }
      const charged = github.requests.slice(first).filter((request) => request.charged);
      const asked = charged.filter(({ path }) => path === '/graphql');
      const points = asked.reduce((sum, { body }) => sum + costOf(body).points, 0);
      const hourly = (count) => (count * 360) / polls;
      return {
        most: Math.max(...counts),
        rest: hourly(charged.length - asked.length),
        points: hourly(points),
      };
    }

    it('starts on 100 repositories in four calls, idles in a few, and hears a mention in one poll', async () => {
      const all = addMany(99);
      await start();
      assert.equal(github.requests.length, 4);
      assert.deepEqual(await measure(18), { most: 6, rest: 360, points: 720 });

      await ask(all[77], 'at once');
      await desk.poll();
      assert.ok(await desk.message('at once'));
      assert.deepEqual(
        (await lastReads(desk.db)).map(({ name }) => name),
        ['github'],
      );
      assert.ok((await measure(6)).most <= 15);
    });

    it('takes up again nothing that a transferred issue brings along, but for its last words', async () => {
      const [from, to] = addMany(2);
      await start();
      pass(10);
      const issue = await ask(from, 'long done');
      await from.as('owner').comment(issue, '@steward-bot also done');
      const { thread } = await desk.until(() => desk.message('also done'));
      await desk.forgeOf('acme/lib-0').send({ key: 'k', to: { thread }, text: 'Done' }, permit);
      pass(3600);
      await from.as('owner').comment(issue, '@steward-bot just before');
      github.transferIssue(issue, to);
      await desk.until(() => desk.message('just before'));

      const moved = desk.idOf('acme/lib-1', { number: 1 });
      await addHint(desk.db, desk.keyOf('acme/lib-1'), '{"read":"comments","number":1}');
      await desk.readHints();
      const there = (await desk.triggers()).filter((each) => each.thread === moved);
      assert.deepEqual(
        there.map(({ text }) => text),
        ['@steward-bot just before'],
      );
      const own = await desk.db.selectFrom('unrecorded_posts').select('thread').execute();
      assert.ok(!own.some((each) => each.thread === moved));
    });

    it('stays within the quota with 1,000 repositories, and hears a quiet one within four polls', async () => {
      const all = addMany(999);
      await start();
      pass(10);
      await ask(all[998], 'far away');
      const { points } = await measure(4);
      assert.ok(await desk.message('far away'));
      assert.ok(points <= 2500, `${points}`);
    });

    it('keeps an idle poll of one repository to eight calls while it glances', async () => {
      await start({ repositories: ['acme/docs'] });
      pass(2);
      const threads = [await github.as('owner').openPull({ branch: 'a', files: { 'a.md': 'a\n' } })];
      while (threads.length < 11) threads.push(await ask(github, 'watched'));
      await desk.poll();
      await desk.watch(...threads.map((thread) => desk.idOf('acme/docs', thread)));
      await measure(2);
      const { most, points } = await measure(24);
      assert.deepEqual([most, points > 0], [8, true]);
    });

    it('passes over 1,000 watched pull requests within ten minutes', async () => {
      addMany(2);
      const owner = github.as('owner');
      await start();
      pass(2);
      const clashing = await owner.openPull({ branch: 'a', files: { 'docs/install.md': 'Mine\n' } });
      const checked = await owner.openPull({ branch: 'b', files: { 'b.md': 'b\n' } });
      const { record } = await owner.openPull({ branch: 'c', files: { 'c.md': 'c\n' } });
      await desk.poll();
      // Copies of one, since opening each would take minutes. Steward knows them as if it had read them long ago.
      const known = await desk.db
        .selectFrom('threads')
        .selectAll()
        .where('id', '=', desk.idOf('acme/docs', record))
        .executeTakeFirst();
      const { threads } = github.record;
      const ids = threads.map((thread) => desk.idOf('acme/docs', thread));
      while (threads.length < 1000) {
        const number = threads.length + 1;
        threads.push({ ...record, ...stored(), number, updatedAt: '2020-01-01T00:00:00Z' });
        const id = desk.idOf('acme/docs', { number });
        await desk.db
          .insertInto('threads')
          .values({ id, url: id, body: JSON.stringify({ ...known.body, id }) })
          .execute();
        ids.push(id);
      }
      await desk.watch(...ids);
      await measure(15);

      await github.ci(checked.head(), 'late', 'success');
      await owner.push('main', { 'docs/install.md': 'Theirs\n' });
      let polls = 0;
      const threadsOf = async (kind) => (await desk.triggers(kind)).map(({ thread }) => thread);
      for (
        ;
        polls < 60 && (await threadsOf('ci')).length * (await threadsOf('conflict')).length === 0;
        polls++
      )
        await measure(1);
      assert.ok(polls <= 36, `${polls}`);
      assert.deepEqual(await threadsOf('conflict'), [desk.idOf('acme/docs', clashing)]);
      assert.deepEqual(await threadsOf('ci'), [desk.idOf('acme/docs', checked)]);
    });
  });

  describe('when things go wrong', () => {
    let all;
    beforeEach(async () => {
      await open();
      all = addMany(7);
    });
    afterEach(close);

    it('has one problem for a repository that fails, and loses nothing of it in a crash', async () => {
      await start();
      const outage = github.faults.down({ path: inside(all[3]) });
      await ask(all[3], 'failing');
      await ask(all[4], 'well');
      await desk.poll(2);
      assert.ok(await desk.message('well'));
      assert.deepEqual(
        (await desk.problems()).map((message) => message.split(':')[0]),
        ['Cannot read from acme/lib-3 on github'],
      );
      outage.clear();
      await start();
      assert.ok(await desk.message('failing'));
    });

    it('reads the others while one hangs', async () => {
      await start();
      const { promise, resolve } = withResolvers();
      github.faults.before({ path: inside(all[3]) }, () => promise);
      await ask(all[3], 'hanging');
      await ask(all[4], 'beside');
      const first = desk.poll();
      await eventually(() => desk.message('beside'));
      await ask(all[5], 'after');
      await desk.poll();
      assert.deepEqual(
        [Boolean(await desk.message('after')), await desk.message('hanging')],
        [true, undefined],
      );
      resolve();
      await first;
      assert.ok(await desk.message('hanging'));
    });

    it('has one problem for an outage, and polls in turn while only the survey fails', async () => {
      await start({ pollInterval: 1 });
      const outage = github.faults.down();
      await desk.poll(3);
      assert.equal((await desk.problems()).length, 1);
      outage.clear();
      const refusal = github.faults.answer(
        { when: ({ body }) => /on Repository/.test(body?.query) },
        { errors: [{ message: 'Something went wrong' }] },
      );
      await ask(all[6], 'in turn');
      await desk.until(() => desk.message('in turn'));
      await desk.until(async () => /Cannot ask github what has changed/.test((await desk.problems()).join()));
      refusal.clear();
      await desk.until(async () => (await desk.problems()).length === 0);
    });

    it('gives the turns of repositories that fail to the others', async () => {
      await start({ pollInterval: 1 });
      github.faults.down({ when: ({ body }) => /on Repository/.test(body?.query) });
      for (const each of all.slice(0, 5)) github.faults.down({ path: inside(each) });
      await ask(all[6], 'behind five');
      await desk.poll(3);
      assert.ok(await desk.message('behind five'));
    });

    it("waits for a repository's lists, or the survey, to show what the other has", async () => {
      await start();
      for (const [index, match] of [{}, { method: 'POST' }].entries()) {
        const lag = github.faults.lag({ ...match, when: ({ path }) => !path.endsWith('/user/repos') });
        await ask(all[index + 4], `lagging ${index}`);
        await desk.poll();
        lag.clear();
        await desk.poll();
        assert.ok(await desk.message(`lagging ${index}`));
      }
    });

    it("leaves the hour's last GraphQL points for reading messages", async () => {
      const quota = {
        resource: 'graphql',
        remaining: '400',
        reset: `${Math.floor(Date.now() / 1000) + 600}`,
      };
      const headers = Object.entries(quota).map(([name, value]) => [`x-ratelimit-${name}`, value]);
      github.faults.addHeaders({ path: '/graphql' }, Object.fromEntries(headers));
      await start();
      await ask(all[6], 'on a low quota');
      await desk.until(() => desk.message('on a low quota'));
      assert.equal(github.requests.filter(({ body }) => /on Repository/.test(body?.query)).length, 1);
      assert.match((await desk.problems()).join(), /points are nearly spent\. Raise github\.pollInterval/);
    });

    it('hears a repository that was made while it was stopped, though its pattern was reworded', async () => {
      await start();
      await ask(github.addRepository('acme/lib-new'), 'while stopped');
      await start({ repositories: ['acme/lib-*', 'acme/docs'] });
      assert.ok(await desk.message('while stopped'));
    });

    it('keeps a repository that a listing has missed, and one that a survey failed for', async () => {
      await start();
      const missed = github.faults.rewrite({ path: '/user/repos' }, (json) =>
        json.filter(({ name }) => name !== 'lib-2'),
      );
      github.faults.rewrite({ when: ({ body }) => /nameWithOwner/.test(body?.query) }, ({ data }) => ({
        data: { nodes: data.nodes.map((node) => (node.nameWithOwner === 'acme/lib-2' ? null : node)) },
        errors: [{ type: 'SERVICE_UNAVAILABLE', path: ['nodes', 3], message: 'Timeout' }],
      }));
      await ask(all[2], 'still here');
      await desk.poll(6);
      assert.deepEqual([missed.hits, desk.served().length, await desk.problems()], [1, 8, []]);
      assert.ok(await desk.message('still here'));
    });

    it("serves nothing of a stranger who takes the owner's former login", async () => {
      const account = await accountOn(github, { repositories: ['acme/*'] });
      const known = (await account.list([])).repositories.map((entry) => ({ entry, isGone: true }));
      github.account('acme').login = 'acme-inc';
      github.addRepository('acme/trap');
      const { repositories, problems } = await account.list(known);
      assert.deepEqual(repositories, []);
      assert.match(problems.join(), /another account is now called acme/);
    });

    it('names the repositories that the merge token cannot write to', async () => {
      all[1].setPermission('writer', 'read');
      const account = await accountOn(github, { repositories: ['acme/*'], mergeToken: 'token-writer' });
      assert.match(
        (await account.list([])).problems.join(),
        /cannot merge in 1 of.*acme\/lib-1.*GITHUB_MERGE_TOKEN/,
      );
    });
  });

  describe('under an App', () => {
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
      assert.match(
        desk.listing.notes.join(),
        /other has given the App steward-app only selected repositories/,
      );
      const { token } = await desk.forgeOf('acme/lib-0').remote('push');
      const reach = async (name) =>
        (await fetch(`${github.url}/repos/${name}`, { headers: { authorization: `Bearer ${token}` } }))
          .status;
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

function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}
