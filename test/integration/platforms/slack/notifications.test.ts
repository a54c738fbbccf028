import assert from 'node:assert/strict';
import { chatMessage } from '../../../../src/app/notifications/chat-message.ts';
import { posts } from '../../../support/slack/index.ts';
import { permit } from '../github/stage.ts';
import { useSlack } from './stage.ts';

describe('a notification on Slack', () => {
  let slack, source, team;
  useSlack((stage) => ({ slack, source, team } = stage));

  it('goes to the channel itself, mentions nobody, and is found after its answer was lost', async () => {
    const concern = {
      ...{ topic: 'blocked', ticket: 'T-1', url: 'https://github.com/acme/docs/issues/7' },
      ...{ title: '` <!channel>', text: '`` [pay](https://a.example) <@U0BOB>' },
    };
    const view = { mayRead: () => true, labelOf: () => undefined };
    const text = chatMessage({ kind: 'news', news: [{ concern, goneAt: null }] }, view);
    const notification = { key: 'key1', to: { thread: `slack:${team.id}` }, text, since: Date.now() };
    assert.equal(await source.find(notification), undefined);

    slack.faults.storeThenDrop({ ...posts, times: 1 });
    await assert.rejects(source.send(notification, permit));

    const { fields } = slack.calls.findLast(({ method }) => method === 'chat.postMessage');
    assert.deepEqual([fields.channel, fields.thread_ts], [team.id, undefined]);
    assert.match(fields.text, /^T-1 is blocked/);
    assert.doesNotMatch(fields.text, /<[!@]|<https:\/\/a\.example/);
    assert.ok(await source.find(notification));
  });
});
