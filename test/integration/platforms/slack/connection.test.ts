import assert from 'node:assert/strict';
import { eventually } from '../../../support/eventually.ts';
import { DAY, HOUR, Listener, textsOf } from '../feishu/stage.ts';
import { permit } from '../github/stage.ts';
import { slackOn, useSlack } from './stage.ts';

describe('the connection to Slack', () => {
  let slack, source, listener, team, alice, bob;
  useSlack((stage) => ({ slack, source, listener, team, alice, bob } = stage));
  const callsOf = (name) => slack.calls.filter(({ method }) => method === name).length;

  async function whileDown(happen) {
    await listener.hangUp();
    await eventually(() => slack.events.connections === 0, { what: 'the hang-up' });
    await happen();
    slack.pass(HOUR);
    listener.source = slackOn(slack);
  }

  it('acknowledges an event only once it is stored, and takes it when it comes again', async () => {
    const { store } = listener;
    let tries = 0;
    listener.store = () => Promise.reject(new Error(`The disk is full (${++tries})`));
    const writing = alice.writeDirectly('fix it');
    await eventually(() => tries === 1, { what: 'an attempt to store' });
    // Acknowledgements come in order, and other talk needs no storing.
    await bob.write(team, 'Lunch?');
    assert.equal(slack.events.unacknowledged.size, 1);

    listener.store = store;
    await Promise.all([slack.events.deliverAgain(), writing]);
    assert.deepEqual([textsOf(await listener.poll()), slack.events.unacknowledged.size], [['fix it'], 0]);
  });

  it('acknowledges what it cannot use, and goes on', async () => {
    slack.events.sendRaw('not JSON');
    await slack.events.emit({ type: 'message', channel: team.id, ts: 7, text: {} });
    await slack.events.emit({ type: 'reaction_added', item: {} });
    await slack.events.deliver({
      type: 'interactive',
      payload: { type: 'block_actions', actions: [{ action_id: 'merge' }] },
    });
    await alice.write(team, '@steward fix it');
    assert.deepEqual(textsOf(await listener.poll()), ['@steward fix it']);
  });

  it('comes back after a refresh whose first attempt fails, and reads what it missed', async () => {
    slack.faults.down({ method: 'apps.connections.open', times: 1 });
    slack.events.askForRefresh();
    await eventually(() => /Could not connect for events on Slack: HTTP 503/.test(listener.trouble), {
      what: 'the trouble',
    });
    await alice.write(team, '@steward fix it');

    await listener.expectRing();
    assert.deepEqual([textsOf(await listener.poll()), listener.trouble], [['@steward fix it'], undefined]);
  });

  it('names the token that is missing or wrong', async () => {
    for (const [tokens, words] of [
      [{ botToken: '' }, /SLACK_BOT_TOKEN is not set/],
      [{ appToken: '' }, /SLACK_APP_TOKEN is not set/],
      [{ botToken: 'xoxb-old' }, /invalid_auth\. Check SLACK_BOT_TOKEN/],
      [{ appToken: slack.env.SLACK_BOT_TOKEN }, /not_allowed_token_type\. Check SLACK_APP_TOKEN/],
    ] as const) {
      const other = new Listener(slackOn(slack, tokens));
      await other.listen();
      assert.match(
        await eventually(() => other.trouble, { what: 'a trouble' }).finally(() => other.hangUp()),
        words,
      );
    }
  });

  it('fills a gap: in new channels, first direct messages, and old threads known or not', async () => {
    const [known, unknown] = [await alice.write(team, '@steward fix it'), await bob.write(team, 'Old talk')];
    await listener.poll();
    slack.pass(10 * DAY);
    await listener.poll();
    await whileDown(async () => {
      for (let count = 0; count < 20; count++) await bob.write(team, `Talk ${count}`);
      await alice.reply(known, 'one');
      await alice.reply(unknown, '@steward two');
      await alice.write(slack.addChannel('new', ['alice']), '@steward three');
      await bob.writeDirectly('four');
    });
    assert.deepEqual(textsOf(await listener.connect()), ['one', '@steward two', '@steward three', 'four']);
  });

  it('finds in a routine poll a mention and a first direct message whose events were lost', async () => {
    slack.faults.deliverEach(0);
    await alice.write(team, '@steward one');
    await bob.writeDirectly('two');
    assert.deepEqual(textsOf(await listener.poll()), ['@steward one', 'two']);
  });

  it('opens only the threads that have new replies, and waits out a rate limit far into a sweep', async () => {
    const talks = [];
    for (let count = 0; count < 40; count++)
      talks.push(await bob.reply(await bob.write(team, 'Talk'), 'More'));
    slack.pass(HOUR);
    await listener.poll();
    await whileDown(() => undefined);
    await listener.connect();
    await whileDown(() => Promise.all(talks.slice(10).map((talk) => alice.reply(talk, '@steward look'))));
    const before = callsOf('conversations.replies');
    const when = () => callsOf('conversations.replies') === before + 25;
    const limit = slack.faults.rateLimit({ method: 'conversations.replies', when }, { seconds: 0 });

    assert.equal((await listener.connect()).length, 30);
    assert.deepEqual([limit.hits, callsOf('conversations.replies') - before], [1, 31]);
  });

  it('shows with an old event that it was answered already', async () => {
    const asked = await alice.write(team, '@steward fix it');
    await source.send({ key: 'key1', to: { thread: asked.thread }, text: 'Done.' }, permit);
    slack.pass(HOUR);
    await source.read(asked.thread);
    assert.deepEqual(textsOf((await listener.peek(listener.hints)).ownPosts), ['Done.']);
  });

  it('names a channel that the bot was removed from, until it is back', async () => {
    await slack.leave(team, 'steward');
    await listener.poll();
    assert.match(listener.troubles.join(), /not in the Slack channel "team" \(C0TEAM\)/);
    await slack.join(team, 'steward');
    await listener.poll();
    assert.deepEqual(listener.troubles, []);
  });

  it('works through a server that offers only signing in, connecting and posting', async () => {
    const offered = ['auth.test', 'apps.connections.open', 'chat.postMessage'];
    slack.faults.answer({ method: 'users.conversations' }, 404, 'Not found');
    slack.faults.fail({ when: ({ method }) => !offered.includes(method) }, 'unknown_method');
    const asked = await alice.write(team, '@steward fix it');
    const message = await listener.one();
    const known = listener.threads.get(asked.thread);

    await source.react(message);
    assert.deepEqual(
      [
        await source.allows(message.sender, [`slack:${alice.id}`]),
        await source.isWithdrawn(message),
        await source.read(asked.thread, known),
      ],
      [true, false, { thread: known, posts: [], related: [] }],
    );
    await source.send({ key: 'key1', to: { thread: asked.thread }, text: 'Done.' }, permit);
    await asked.expectReply('Done.');
    await listener.poll();
    assert.deepEqual(listener.troubles.length, 1, 'Only the unread history is a problem');
  });
});
