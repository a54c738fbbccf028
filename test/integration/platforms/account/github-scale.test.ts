import assert from 'node:assert/strict';
import { addHint } from '../../../../src/ledger/hints.ts';
import { lastReads } from '../../../../src/ledger/totals.ts';
import { costOf } from '../../../support/github/routes/graphql-repositories.ts';
import { stored } from '../../../support/github/state/records.ts';
import { permit } from '../github/stage.ts';
import { addMany, ask, close, desk, github, open, start } from './github-desk.ts';

describe("GitHub's account at scale, with ten seconds to a poll", () => {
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
    for (; polls < 60 && (await threadsOf('ci')).length * (await threadsOf('conflict')).length === 0; polls++)
      await measure(1);
    assert.ok(polls <= 36, `${polls}`);
    assert.deepEqual(await threadsOf('conflict'), [desk.idOf('acme/docs', clashing)]);
    assert.deepEqual(await threadsOf('ci'), [desk.idOf('acme/docs', checked)]);
  });
});
