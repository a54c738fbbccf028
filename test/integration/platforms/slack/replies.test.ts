import assert from 'node:assert/strict';
import { posts } from '../../../support/slack/index.ts';
import { failsAs, permit } from '../github/stage.ts';
import { useSlack } from './stage.ts';

describe('replies on Slack', () => {
  let slack, source, listener, team, alice, asked;
  useSlack((stage) => ({ slack, source, listener, team, alice } = stage));
  beforeEach(async () => void (asked = await alice.write(team, '@steward fix it')));

  const stop = [{ command: 'stop', ticket: 'T-1' }];
  const reply = (text = 'Done.', more = {}) => ({ key: 'key1', to: { thread: asked.thread }, text, ...more });
  const plan = Array.from({ length: 400 }, (_, step) => `${step}. Keep a < b & the rest as it is.`).join(
    '\n',
  );

  it('notify nobody and have no address fetched, with buttons or without', async () => {
    const text = '<!channel> <@U0BOB> `<!here>` [<!everyone>](https://a.example/x) @channel';
    await source.send(reply(text), permit);
    await source.send(reply(text, { buttons: stop }), permit);
    await asked.expectReply('&lt;!channel&gt; &lt;@U0BOB&gt; `&lt;!here&gt;`');
    await asked.expectReply();
    slack.assertNothingElse();
    const { unfurl_links, unfurl_media } = slack.calls.at(-1).fields;
    assert.deepEqual([unfurl_links, unfurl_media], ['false', 'false']);
  });

  it('show a long plan whole, each part once across a failure, with the buttons and the key after the last', async () => {
    const long = reply(plan, { stamp: 'stamp_1', buttons: stop });
    slack.faults.storeThenDrop({ ...posts, when: ({ fields }) => fields.text.includes('200. '), times: 1 });
    await assert.rejects(source.send(long, permit), failsAs('unclear'));
    assert.deepEqual([await source.find(long), (await listener.peek()).ownPosts], [undefined, []]);

    const url = await source.send(long, permit);
    const [own, ...others] = (await listener.peek()).ownPosts;
    assert.deepEqual([own.url, own.stamp, own.text, others], [url, 'stamp_1', plan, []]);
    assert.equal(await source.find(long), url);
    assert.deepEqual(
      asked.replies().map(({ labels }) => labels.join()),
      ['', '', '', '', '', '', 'Stop'],
    );
    assert.equal(await source.edit(url, reply()), false);
  });

  it('are edited with their key kept, until Slack refuses', async () => {
    const url = await source.send(reply(), permit);
    assert.equal(await source.edit(url, reply('Redone, <!here>.')), true);
    assert.equal(await source.edit(url, reply(plan)), false);
    await asked.expectReply('Redone, &lt;!here&gt;.');
    assert.equal(await source.find(reply()), url);
    slack.faults.fail({ method: 'chat.update' }, 'edit_window_closed');
    assert.equal(await source.edit(url, reply('Again.')), false);
    slack.assertNothingElse();
  });

  it('carry a status of any length, which is no part of their words', async () => {
    const words = reply('word '.repeat(570).trim(), { buttons: stop });
    const url = await source.send(words, permit);
    const show = (text, buttons) =>
      source.showStatus({
        url,
        reply: words,
        isUrgent: true,
        permit: async () => ({ text, buttons, signal: await permit() }),
      });
    const [posted] = asked.replies();
    for (const buttons of [stop, []]) {
      assert.equal(await show(plan, buttons), 'shown');
      assert.match(posted.text, /word\n\n─+\n0\. Keep/);
      assert.deepEqual([posted.labels.length, await source.find(words)], [buttons.length, url]);
      assert.equal((await source.read(asked.thread)).posts[1].text, words.text);
    }
    await alice.delete(posted);
    assert.equal(await show('Working.', []), 'missing');
  });

  it('lose their later copies, and nothing else', async () => {
    const url = await source.send(reply(), permit);
    await source.send({ ...reply('Another.'), key: 'key2' }, permit);
    await source.send(reply(), permit);
    assert.equal(await source.removeCopies(reply()), url);
    assert.deepEqual(
      asked.replies().map(({ text }) => text),
      ['Done.', 'Another.'],
    );
  });

  it("are not found in another app's message that has their key", async () => {
    await source.send(reply(), permit);
    Object.assign(asked.replies()[0].record, { user: 'U0OTHER', bot_id: 'B0OTHER' });
    assert.equal(await source.find(reply()), undefined);
  });

  it('leave nothing in the channel when their thread is gone', async () => {
    await alice.delete(asked);
    await assert.rejects(source.send(reply(), permit), failsAs('gone'));
    assert.deepEqual(team.messages, []);
  });

  it("tell Slack's refusals apart, are tried once, and show no token", async () => {
    const once = { ...posts, times: 1 };
    const faults = [
      ['refused', () => slack.faults.fail(once, 'token_revoked')],
      ['gone', () => slack.faults.fail(once, 'is_archived')],
      ['rateLimited', () => slack.faults.fail(once, 'ratelimited')],
      ['unclear', () => slack.faults.fail(once, 'fatal_error')],
      ['unclear', () => slack.faults.down(once)],
      ['unclear', () => slack.faults.answer(once, 200, `<html>${slack.env.SLACK_BOT_TOKEN}`)],
      ['unclear', () => slack.faults.answer(once, 200, { ok: true })],
    ] as const;
    for (const [kind, set] of faults) {
      set();
      await assert.rejects(
        source.send(reply(), permit),
        (error) => failsAs(kind)(error) && !/xoxb-1/.test(error.stack),
      );
    }
    assert.deepEqual(asked.replies(), []);
  });
});
