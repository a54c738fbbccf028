import assert from 'node:assert/strict';
import { memberIdOf, startSlack } from '../test/support/slack/index.ts';
import { readEveryPage, remarkAt } from './discussions.ts';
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
          const turn = await step('a mention to the first turn', async () => {
            await alice.reply(root, '@steward fix this');
            await root.expectReply(/On it/, patience);
            return agent.nextTurn();
          });
          assert.ok(agent.evals.at(-1).prompt.includes(`Remark ${messages - 1}:`));
          await step('reading every page', () => readEveryPage(turn, root.thread, messages));
          for (const [command, answer] of [
            ['status', /T-\d+/],
            ['stop', /stopped/i],
          ]) {
            await step(`\`${command}\` in the thread`, async () => {
              await alice.reply(root, `@steward ${command}`);
              await root.expectReply(answer, patience);
            });
          }
          // The stand-in goes through all of a channel's messages for each request.
          slack.team.messages = slack.team.messages.filter(({ user }) => user !== memberIdOf('bob'));
        },
      });
    });
  } finally {
    await slack.close();
  }
}
