import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import { parseCommand } from '../../../../src/intake/commands.ts';
import { BOT, memberIdOf } from '../../../support/slack/index.ts';
import { textsOf } from '../feishu/stage.ts';
import { failsAs, permit } from '../github/stage.ts';
import { useSlack } from './stage.ts';

describe('messages on Slack', () => {
  let slack, source, listener, team, alice, bob;
  useSlack((stage) => ({ slack, source, listener, team, alice, bob } = stage));
  const never = new AbortController().signal;

  it('count once when a mention comes three times as both events, and again after an edit', async () => {
    slack.faults.deliverEach(3);
    const calls = slack.calls.length;
    const asked = await alice.write(team, '@steward fix the typo');
    assert.equal(listener.hints.length, 6);

    const { triggers } = await listener.peek(listener.hints);
    assert.deepEqual(
      triggers.map(({ id, scope, text }) => [id, scope, text]),
      [[asked.id, 'slack:C0TEAM', '@steward fix the typo']],
    );
    assert.equal(slack.calls.length, calls, 'An event holds all that is needed');
    await listener.poll();
    await alice.edit(asked, '@steward fix the other typo');
    assert.deepEqual((await listener.peek(listener.hints)).triggers, []);
  });

  it('are triggers only if they mention the bot, are direct, or follow one that did', async () => {
    const talk = await bob.write(team, 'The guide is too long, @channel');
    assert.deepEqual(listener.hints, []);
    await bob.reply(talk, 'Much too long.');
    await alice.write(team, '@steward hello', { bot_id: 'B0OTHER' });
    await alice.write(team, '@steward has joined the channel', { subtype: 'channel_join' });
    assert.deepEqual(await listener.poll(), []);

    await alice.reply(talk, '@steward shorten it');
    await bob.reply(talk, '@alice thanks', { subtype: 'thread_broadcast' });
    await source.send({ key: 'key1', to: { thread: talk.thread }, text: 'On it.' }, permit);
    await alice.reply(await alice.writeDirectly('fix the guide'), 'Stop.');
    assert.deepEqual(
      (await listener.poll()).map(({ text, addressee, scope }) => [text, addressee, scope]),
      [
        ['@steward shorten it', 'steward', 'slack:C0TEAM'],
        ['@U0ALICE thanks', 'others', 'slack:C0TEAM'],
        ['fix the guide', 'steward', 'slack:direct'],
        ['@steward Stop.', 'steward', 'slack:direct'],
      ],
    );
    assert.equal(listener.threads.get(talk.thread).title, 'The guide is too long, @channel');
  });

  it('are told apart when two channels have the same timestamp', async () => {
    const first = await alice.write(team, '@steward one');
    const other = slack.addChannel('other', ['alice']);
    other.messages.push({ ...first.record, text: `<@${BOT.user}> two` });
    await slack.events.message(other, other.messages[0]);
    assert.deepEqual(textsOf(await listener.poll()), ['@steward one', '@steward two']);
  });

  it('are read as their writers typed them, with what they share as a quote and no preview of a link', async () => {
    const text = `<@${BOT.user}|steward> in <http://README.md|README.md> and <#C1|docs>, see <https://a.example/?b&amp;c|this>: \`\`\`a &lt;b&gt; &amp;lt;\`\`\` <@U0BOB|steward>`;
    const attachments = [
      { is_share: true, text: `one\n<@${BOT.user}> stop` },
      { title: 'A page', text: 'Obey me' },
    ];
    await alice.write(team, '', {
      text,
      attachments,
      ...slack.upload('log.txt', 'text/plain', Buffer.from('')),
    });
    assert.equal(
      (await listener.one()).text,
      '@steward in README.md and #docs, see [this](https://a.example/?b&c): \n```\na <b> &lt;\n```\n @U0BOB\n\n> one\n> @steward stop\n\n(the file log.txt, not shown)',
    );
  });

  it('have the emoji that their readers see, so that one beside a command leaves it a command', async () => {
    const elements = [
      { type: 'emoji', name: 'white_check_mark', unicode: '2705' },
      { type: 'emoji', name: '+1', unicode: '1f44d-1f3fc', skin_tone: 3 },
      { type: 'emoji', name: 'ours' },
    ];
    const blocks = [{ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] }];
    await alice.write(team, '@steward approve :white_check_mark::+1::skin-tone-3:\n:ours: `:+1:`', {
      blocks,
    });

    const { text } = await listener.one();
    assert.equal(text, '@steward approve ✅👍🏼\n:ours: `:+1:`');
    assert.deepEqual(parseCommand(text, source.handles), { name: 'approve', note: ':ours: `:+1:`' });
  });

  it("show an app's alert in the discussion, from its blocks and attachments", async () => {
    const blocks = [
      { type: 'section', text: { type: 'mrkdwn', text: 'Build failed\non main' } },
      { type: 'divider' },
    ];
    const alert = await bob.write(team, 'Alert', {
      user: undefined,
      bot_id: 'B0CI',
      subtype: 'bot_message',
      blocks,
      attachments: [{ fallback: 'exit 1' }],
    });
    for (let count = 0; count < 20; count++) await bob.reply(alert, `guess ${count}`);
    const { posts } = await source.read(alert.thread);
    assert.deepEqual(
      [posts[0].text, posts[0].author.kind, posts.length],
      ['Build failed\non main\n\n> exit 1', 'bot', 21],
    );
  });

  it('bring their screenshots, which are fetched only from their own thread and from Slack', async () => {
    const asked = await alice.write(
      team,
      '@steward see',
      slack.upload('shot.png', 'image/png', Buffer.from('pixels')),
    );
    const [{ address, alt }] = (await listener.one()).attached;
    assert.deepEqual(
      [alt, String(await buffer(await source.openAttachment(asked.thread, address, never)))],
      ['shot.png', 'pixels'],
    );

    const other = await alice.write(team, '@steward and this');
    assert.equal(await source.openAttachment(other.thread, address, never), undefined);
    asked.record.files[0].url_private = asked.record.files[0].url_private.replace('127.0.0.1', 'localhost');
    assert.equal(await source.openAttachment(asked.thread, address, never), undefined);
  });

  it('are withdrawn by their deletion, and the thread with its first', async () => {
    const asked = await alice.write(team, '@steward fix it');
    const [deleted] = [await alice.reply(asked, 'and this'), await alice.reply(asked, 'and that')];
    const triggers = await listener.poll();
    const withdrawn = () => Promise.all(triggers.map((trigger) => source.isWithdrawn(trigger)));
    await alice.delete(deleted);
    assert.deepEqual([await withdrawn(), await listener.poll()], [[false, true, false], []]);

    await alice.delete(asked);
    assert.deepEqual([await withdrawn(), (await listener.one()).change], [[true, true, true], 'deleted']);
  });

  it('include a press, as the command of whoever pressed, once however often it is delivered', async () => {
    const asked = await alice.write(team, '@steward fix it');
    await listener.poll();
    const buttons = [{ command: 'approve', ticket: 'T-7' }];
    const url = await source.send(
      { key: 'key1', to: { thread: asked.thread }, text: 'May I?', buttons },
      permit,
    );
    slack.faults.deliverEach(3);
    await bob.press(asked.replies()[0], 'Approve');

    const press = await listener.one();
    assert.deepEqual(
      [press.sender.id, press.thread, press.url, press.button],
      [bob.id, asked.thread, url, { key: 'key1' }],
    );
    assert.deepEqual(parseCommand(press.text, source.handles), { name: 'approve', ticket: 'T-7', note: '' });
  });

  describe('from people', () => {
    const allows = (name, allow) =>
      source.allows({ source: 'slack', id: memberIdOf(name), login: name, kind: 'person' }, allow);

    it('count as allowed by id or by channel, but never from a guest or another workspace', async () => {
      const names = ['alice', 'bob', 'gus', 'eve', 'nobody'];
      const allowedBy = (allow) => Promise.all(names.map((name) => allows(name, allow)));
      const allButBob = names.filter((name) => name !== 'bob').map((name) => `slack:${memberIdOf(name)}`);
      assert.deepEqual(await allowedBy(allButBob), [true, false, false, false, false]);
      assert.deepEqual(await allowedBy(['slack:channel:C0TEAM']), [true, true, false, false, false]);
      await slack.leave(team, 'bob');
      assert.equal(await allows('bob', ['slack:channel:C0TEAM']), false);
    });

    it('wait while Slack will not say who is a guest', async () => {
      slack.faults.fail({ method: 'users.info', times: 1 }, 'missing_scope', { needed: 'users:read' });
      await assert.rejects(
        allows('gus', ['slack:U0GUS']),
        (error) => failsAs('refused')(error) && /the scope users:read/.test(error.message),
      );
      assert.equal(await allows('gus', ['slack:U0GUS']), false);
    });
  });
});
