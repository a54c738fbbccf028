import { slackSource } from '../../../../src/platforms/slack/index.ts';
import { type Slack, startSlack } from '../../../support/slack/index.ts';
import { DAY, Listener } from '../feishu/stage.ts';

export function slackOn({ apiUrl, env }: Slack, options = {}) {
  const pace = { pollInterval: 1000 * DAY, writeInterval: 0, settleTime: 0, requestTimeout: 20_000 };
  const tokens = { botToken: env.SLACK_BOT_TOKEN, appToken: env.SLACK_APP_TOKEN };
  return slackSource({ apiUrl, ...tokens, readAll: [], ...pace, ...options });
}

/** Gives each test its own stand-in, and a source that is connected and has made its first poll. */
export function useSlack(assign, options = {}) {
  let slack, listener;
  beforeEach(async () => {
    slack = await startSlack();
    const source = slackOn(slack, options);
    listener = new Listener(source);
    await listener.connect();
    assign({ slack, source, listener, team: slack.team, alice: slack.as('alice'), bob: slack.as('bob') });
  });
  afterEach(async () => {
    await listener.hangUp();
    await slack.close();
  });
}
