import assert from 'node:assert/strict';
import { surveyedRepositories, surveyOnce } from '../../../../src/app/triage/survey-account.ts';
import { eventually } from '../../../support/eventually.ts';
import { freePort } from '../../../support/ports.ts';
import { permit } from '../github/stage.ts';
import { AccountDesk } from './desk.ts';

const { signal } = new AbortController();

/**
 * What every forge's account does. The stage has `forge`, the handle of a running forge, `connect(options)` and the journal `requests`.
 * The tests share one account, and each leaves the repositories as the next needs them.
 */
export function keepsTheAccountContract(stage: () => { forge; connect; requests }) {
  describe('as an account with many repositories', () => {
    const repositories = ['many/lib-*', 'many/site'];
    let forge, connect, requests, old, desk, one, two, site, spare, shut;
    const add = (name, options = { idle: true }) => forge.addRepository(name, options);
    const ask = (handle, words) => handle.as('owner').openIssue(`@steward-bot ${words}`);
    const heard = (words) => desk.until(() => desk.message(words));
    const restart = async (options = {}) =>
      (desk = await AccountDesk.start(await connect({ repositories, ...options }), desk));

    before(async () => {
      ({ forge, connect, requests } = stage());
      one = await add('many/lib-one', {});
      [two, site, spare, shut] = [
        await add('many/lib-two'),
        await add('many/site'),
        await add('many/spare'),
        await add('many/lib-shut'),
      ];
      await shut.setPermission('steward-bot', 'read');
      await add('stranger/lib-one');
      old = await ask(two, 'history');
      await ask(spare, 'history');
      await restart();
    });
    after(() => desk.close());

    it('serves what the names and patterns cover and it can write to, and says what it leaves out', async () => {
      assert.deepEqual(desk.served(), ['many/lib-one', 'many/lib-two', 'many/site']);
      assert.deepEqual(desk.listing.problems, []);
      assert.match(desk.listing.notes.join(), /can only read many\/lib-shut\. Give steward-bot write access/);
      const account = await connect({
        repositories: ['many/none-*', 'many/none', 'many/lib-shut', 'many/site'],
      });
      const { repositories: listed, problems } = await account.list([]);
      assert.deepEqual(
        listed.map(({ name, isPrivate }) => [name, isPrivate]),
        [['many/site', true]],
      );
      assert.equal(problems.length, 3);
      assert.match(problems[0], /many\/none-\* matches no repository.*Check git\w+\.repository/);
      assert.match(problems[1], /many\/none was not found/);
      assert.match(problems[2], /cannot push to many\/lib-shut/);
    });

    it('learns from one call which repository has changed', async () => {
      await two.as('owner').comment(old, 'A change');
      const all = await surveyedRepositories(desk.app, desk.account, () => true);
      const before = requests.length;
      const { due } = await surveyOnce(desk.app, desk.account, all, { isStarting: true, signal });
      assert.deepEqual(
        [due.map(({ key }) => key), requests.length - before],
        [[desk.keyOf('many/lib-two')], 1],
      );
    });

    it('keeps equal numbers apart, and takes up no history', async () => {
      const [first, second] = [await ask(one, 'in one'), await ask(site, 'in site')];
      assert.equal(first.number, second.number);
      assert.equal((await heard('in one')).thread, desk.idOf('many/lib-one', first));
      assert.equal((await heard('in site')).thread, desk.idOf('many/site', second));
      assert.equal(await desk.message('history'), undefined);

      const [source, foreign] = [desk.forgeOf('many/lib-one'), desk.idOf('many/site', second)];
      assert.equal(source.threadAt('#1'), desk.idOf('many/lib-one', first));
      for (const reference of ['many/site#1', (await desk.message('in site')).url])
        assert.equal(source.threadAt(reference), undefined);
      await assert.rejects(source.read(foreign), { fault: { kind: 'gone' } });
      await assert.rejects(source.send({ key: 'k', to: { thread: foreign }, text: 'x' }, permit));
    });

    it("remembers a person's permission for one repository only", async () => {
      await site.setPermission('writer', 'read');
      const { id, login } = await forge.as('writer').rest('GET', '/user');
      const writer = { source: desk.account.name, id: String(id), login, kind: 'person' };
      const allowedIn = (name) => desk.forgeOf(name).allows(writer, ['permission:write']);
      assert.deepEqual([await allowedIn('many/lib-one'), await allowedIn('many/site')], [true, false]);
    });

    it('sees an edit of a comment, which may move no stamp of its thread', async () => {
      const comment = await site.as('owner').comment(await ask(site, 'a thread'), 'Not yet');
      await heard('Not yet');
      await forge.pass?.();
      await desk.poll(2);
      await site.as('owner').edit(comment, '@steward-bot edited in');
      await heard('edited in');
    });

    it('hears what was asked in a new repository before it was listed, even across a restart', async () => {
      await ask(await add('many/lib-new'), 'while running');
      await heard('while running');
      await ask(await add('many/lib-later'), 'while stopped');
      await ask(two, 'meanwhile');
      await restart();
      assert.ok((await desk.message('while stopped')) && (await desk.message('meanwhile')));
    });

    it('takes up nothing old from a repository that is added to the settings', async () => {
      repositories.push('many/spare');
      await restart();
      await ask(spare, 'fresh');
      await heard('fresh');
      assert.equal(await desk.message('history'), undefined);
    });

    it('notices a conflict and a late check, which move no stamp', async () => {
      const owner = one.as('owner');
      const pull = await owner.openPull({ branch: 'change', files: { 'docs/install.md': 'Mine\n' } });
      const thread = desk.idOf('many/lib-one', pull);
      await desk.watch(thread);
      await desk.poll(3);
      await one.ci(pull.head.sha ?? pull.head(), 'test', 'failure', { as: 'status' });
      await owner.push('main', { 'docs/install.md': 'Theirs\n' });
      await desk.until(
        async () => (await desk.triggers('ci')).length * (await desk.triggers('conflict')).length > 0,
      );
      assert.equal((await desk.triggers('conflict'))[0].thread, thread);
    });

    it('follows a renaming by id, and never reads or writes to the repository that takes the former name', async () => {
      const [key, source] = [desk.keyOf('many/lib-two'), desk.forgeOf('many/lib-two')];
      const thread = desk.idOf('many/lib-two', { number: 1 });
      await two.setPermission('writer', 'read');
      const { id, login } = await forge.as('writer').rest('GET', '/user');
      const writer = { source: desk.account.name, id: String(id), login, kind: 'person' };
      const { entry } = desk.app.repositories.served().find((each) => each.key === key);
      // Each has yet to hear of the renaming.
      const unaware = async () => (await connect({ repositories })).open(entry, key).forge;
      await two.rename('many/lib-second');
      const newcomer = await add('many/lib-two');
      await ask(newcomer, 'the newcomer');
      assert.equal(await (await unaware()).allows(writer, ['permission:write']), false);
      await (await unaware()).send({ key: 'renamed', to: { thread }, text: 'To the first' }, permit);
      const texts = (await source.read(thread)).posts.map(({ text }) => text);
      assert.match(texts.join(' '), /history.*To the first/s);
      await ask(two, 'renamed');
      assert.ok((await heard('renamed')).thread.startsWith(`${key}/`));
      assert.equal((await heard('the newcomer')).thread, desk.idOf('many/lib-two', { number: 1 }));
      assert.equal(desk.keyOf('many/lib-second'), key);
      assert.equal(source.threadAt('many/lib-two#1'), undefined);
    });

    it('follows a named repository to another owner, and lets go of what is archived, shut or deleted', async () => {
      const key = desk.keyOf('many/site');
      await site.rename('elsewhere/site');
      await two.archive();
      await forge.in('many/lib-new').setPermission('steward-bot', 'none');
      await forge.in('many/lib-later').delete();
      await desk.until(() => desk.served().join() === 'elsewhere/site,many/lib-one,many/lib-two,many/spare');
      assert.equal(desk.keyOf('elsewhere/site'), key);

      await two.archive(false);
      await ask(two, 'back again');
      await heard('back again');
      await desk.until(async () => !(await desk.problems()).some((message) => /Cannot/.test(message)));
    });

    it("takes an organisation's webhooks on one port, a new repository's too, with no routine poll", async () => {
      const webhook = { host: '127.0.0.1', port: await freePort(), secret: 'a-long-secret' };
      await restart({ webhook, pollInterval: 3_600_000 });
      const listening = await desk.listen();
      try {
        await forge.addOrganisationWebhook(
          `http://127.0.0.1:${webhook.port}/${desk.account.name}`,
          webhook.secret,
          'many',
        );
        await ask(spare, 'by webhook');
        await ask(await add('many/lib-hooked'), 'in a new one');
        for (const words of ['by webhook', 'in a new one'])
          await eventually(async () => (await desk.readHints(), desk.message(words)), { what: words });
      } finally {
        await listening.close();
      }
    });
  });
}
