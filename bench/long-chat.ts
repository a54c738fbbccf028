import { memberIdOf, startSlack } from '../test/support/slack/index.ts';
import { playLongThread, remarkAt } from './discussions.ts';
import type { Figure, Size } from './figure.ts';
import { compareGrowth } from './growth.ts';
import { withStage } from './service.ts';

const patience = { timeout: 120_000 };

export async function measure(size: Size): Promise<Figure> {
  const slack = await startSlack();
  const alice = slack.as('alice');
  const settings = {
    github: { pollInterval: '5m' },
    slack: { apiUrl: slack.apiUrl, writeInterval: '0s' },
    policy: { allow: [`slack:${alice.id}`] },
  };
  try {
    return await withStage({ settings }, async (stage) => {
      const { steward, agent } = stage;
      Object.assign(steward.env, slack.env);
      await steward.start();

      return compareGrowth(stage, size, {
        full: 5000,
        describe: (messages) => `a Slack thread of ${messages} messages`,
        async play(messages, step) {
          await slack.expectConnection();
          const root = await alice.write(slack.team, 'The install fails');
          for (let index = 0; index < messages; index++)
            slack.world.store(slack.team, {
              user: memberIdOf('bob'),
              text: remarkAt(index),
              thread_ts: root.ts,
            });
          await playLongThread(agent, step, {
            address: root.thread,
            remarks: messages,
            mention: (text) => alice.reply(root, `@steward ${text}`),
            expectReply: (words) => root.expectReply(words, patience),
          });
          // The stand-in goes through all of a channel's messages for each request.
          slack.team.messages = slack.team.messages.filter(({ user }) => user !== memberIdOf('bob'));
        },
      });
    });
  } finally {
    await slack.close();
  }
}
