import assert from 'node:assert/strict';
import { permit } from '../github/stage.ts';
import { DAY, HOUR, sourceOn, textsOf, useStage } from './stage.ts';

describe('recovery from the history of Feishu', () => {
  let feishu, listener, team, alice, bob;
  useStage((stage) => ({ feishu, listener, team, alice, bob } = stage));

  /** The triggers of what happens while Steward is down. */
  async function whileDown(story) {
    await listener.hangUp();
    await story();
    feishu.pass(HOUR);
    listener.source = sourceOn(feishu);
    return listener.connect();
  }

  it('reads groups, new ones too, known direct chats, old threads and young topics', async () => {
    const old = await alice.write(team, '@steward an old request');
    const watched = await alice.write(team, '@steward a watched request');
    await alice.writeDirectly('hello');
    await listener.poll();
    listener.watched.push(watched.thread);
    feishu.pass(10 * DAY);
    const talk = await bob.write(team, 'just talk');
    feishu.pass(DAY);
    await listener.nothing();

    const missed = await whileDown(async () => {
      await alice.write(team, '@steward one');
      await alice.write(feishu.addGroup('new', ['alice']), '@steward two');
      await alice.writeDirectly('three');
      await alice.reply(old, 'four');
      await alice.reply(watched, 'five');
      await bob.reply(talk, 'more talk');
      await alice.reply(talk, '@steward six');
      feishu.pass(90 * DAY);
    });
    assert.deepEqual(textsOf(missed), [
      '@steward one',
      '@steward two',
      'three',
      'four',
      'five',
      '@steward six',
    ]);
  });

  it('reads past the first page, and more chats than one poll takes', async () => {
    const missed = await whileDown(async () => {
      for (let index = 0; index < 120; index++) await alice.write(team, `@steward ${index}`);
      for (let index = 120; index < 135; index++) {
        await alice.write(feishu.addGroup(`group ${index}`, ['alice']), `@steward ${index}`);
      }
    });
    assert.deepEqual(
      textsOf(missed),
      Array.from({ length: 135 }, (_, index) => `@steward ${index}`),
    );
  });

  for (const topics of [true, false]) {
    const key = '0123456789abcdef0123456789abcdef';
    async function answered() {
      const asked = await alice.write(feishu.addGroup('other', ['alice'], { topics }), '@steward fix it');
      const url = await listener.source.send({ key, to: { thread: asked.thread }, text: 'Done.' }, permit);
      await alice.reply(asked, asked.replies()[0].text, { inTopic: topics });
      return { thread: asked.thread, url, key: key.slice(0, 12), text: 'Done.' };
    }
    const ownPosts = () =>
      listener.ownPosts.map(({ thread, url, key, text }) => ({ thread, url, key, text }));
    const where = `${topics ? 'with' : 'without'} topics`;

    it(`shows its own reply in the batch of the request that it answered, ${where}`, async () => {
      let post;
      const [request] = await whileDown(async () => (post = await answered()));
      assert.deepEqual(ownPosts(), [post]);
      assert.ok(request.at <= listener.ownPosts[0].at);
    });

    it(`shows it also when an old hint names the request, ${where}`, async () => {
      const post = await answered();
      feishu.pass(DAY);
      await listener.peek(listener.hints.slice(0, 1));
      assert.deepEqual(ownPosts(), [post]);
    });
  }

  it('learns of a recall that no event told', async () => {
    const asked = await alice.write(team, '@steward fix it');
    await listener.one();
    feishu.pass(5 * DAY);
    await listener.nothing();
    const missed = await whileDown(() => alice.recall(asked));
    assert.deepEqual(
      missed.map(({ change }) => change),
      ['deleted'],
    );
  });

  it('finds in a routine poll what lost events would have told', async () => {
    const asked = await alice.write(team, '@steward fix it');
    listener.watched.push((await listener.one()).thread);
    feishu.pass(HOUR);
    await listener.nothing();
    feishu.faults.loseEvents();
    await alice.reply(asked, 'one');
    await alice.write(team, '@steward two');
    assert.deepEqual(textsOf(await listener.poll()), ['one', '@steward two']);
  });

  it('spends on an idle poll one request, one for each group and one for each open ticket', async () => {
    for (const text of ['open', 'ended'])
      await alice.reply(await alice.write(team, `@steward ${text}`), 'more');
    listener.watched.push((await listener.poll())[0].thread);
    feishu.pass(HOUR);
    await listener.nothing();
    const before = feishu.requests.length;
    await listener.nothing(1);
    assert.equal(feishu.requests.length - before, 3);
  });

  it('forgets a quiet thread, and still hears it by its events', async () => {
    const asked = await alice.write(team, '@steward fix it');
    await listener.one();
    feishu.pass(15 * DAY);
    await listener.nothing();
    assert.ok(!listener.cursor.includes(asked.id));
    await alice.reply(asked, 'once more');
    assert.equal((await listener.one()).text, 'once more');
  });

  it('names a chat that it may not read, reads the others, and later loses nothing', async () => {
    const other = feishu.addGroup('other', ['alice']);
    const when = ({ query }) => query.container_id === team.id;
    const fault = feishu.faults.fail({ when }, 230027, 'Lack of necessary permissions');
    const missed = await whileDown(async () => {
      await alice.write(team, '@steward one');
      await alice.write(other, '@steward two');
    });
    assert.deepEqual(textsOf(missed), ['@steward two']);
    assert.match(listener.troubles.join(), new RegExp(`${team.id}.*230027.*permissions in docs/feishu.md`));

    fault.clear();
    assert.equal((await listener.one()).text, '@steward one');
    assert.deepEqual(listener.troubles, []);
  });

  it('names a chat that the bot was removed from, until it is back', async () => {
    await feishu.removeBot(team);
    await listener.nothing(1);
    await alice.writeDirectly('still there?');
    await listener.one();
    assert.match(listener.troubles.join(), /not in the Feishu chat "team" \(oc_\w+\).*Add it/);

    await feishu.addBot(team);
    await listener.nothing(1);
    assert.deepEqual(listener.troubles, []);
  });

  it('lets go of a chat that it left a day ago, once no ticket depends on it', async () => {
    await alice.write(team, '@steward fix it');
    listener.watched.push((await listener.one()).thread);
    await feishu.removeBot(team);
    await listener.poll();
    feishu.pass(2 * DAY);
    await listener.poll();
    assert.equal(listener.troubles.length, 1);
    listener.watched = [];
    await listener.poll();
    assert.deepEqual(listener.troubles, []);
  });
});
