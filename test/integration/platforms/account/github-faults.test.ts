import assert from 'node:assert/strict';
import { eventually } from '../../../support/eventually.ts';
import { accountOn } from '../github/stage.ts';
import { addMany, ask, close, desk, github, open, start, withResolvers } from './github-desk.ts';

const inside = ({ id }) => new RegExp(`^/repositories/${id}/`);

describe("GitHub's account when things go wrong", () => {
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
