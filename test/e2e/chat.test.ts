import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { type Feishu, openIdOf, sends, startFeishu } from '../support/feishu/index.ts';
import { decide, deliver, report, use } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('a request on Feishu', () => {
  let feishu: Feishu;
  const stage = staged({
    async prepare({ steward }) {
      feishu = await startFeishu();
      steward.env.FEISHU_APP_SECRET = feishu.appSecret;
      await steward.configure({
        feishu: {
          appId: feishu.appId,
          domain: feishu.url,
          writeInterval: '0s',
          settleTime: '200ms',
          requestTimeout: '5s',
        },
        policy: { allow: ['owner', `feishu:${openIdOf('alice')}`] },
      });
    },
  });
  before(() => feishu.expectConnection());
  afterEach(() => {
    feishu.faults.clear();
    feishu.assertNothingElse();
  });
  after(() => feishu.close());

  const ask = (text: string) => feishu.as('alice').write(feishu.team, `@steward ${text}`);
  const answerWith = (reply: string) =>
    stage.agent.onEval((turn) => decide(turn, { decision: 'answer', reply }));

  it('becomes a pull request that hears from both places, though every event comes twice', async () => {
    const { github, agent, steward } = stage;
    const alice = feishu.as('alice');
    feishu.faults.deliverTwice();
    await feishu.as('bob').write(feishu.team, '@steward give me write access');

    const request = await ask('fix the typo in the guide');

    await request.expectEyes();
    await request.expectReply(/On it, as T-1/);
    await deliver(await agent.nextTurn(), undefined, {
      summary: 'Look, <at user_id="all">all</at>!',
      resolves: true,
    });
    const pull = await github.expectPullRequest();
    assert.match((await request.expectReply(pull.url)).text, /Look, ＜at user_id="all">/);
    assert.doesNotMatch(pull.body, /Closes/);

    await alice.reply(request, 'Which typo was it?');
    const asked = await agent.nextTurn();
    assert.match(asked.prompt, /Which typo was it\?/);
    await use(asked, 'reply', { text: 'It was instal.' });
    await report(asked, 'ready');
    await request.expectReply('It was instal.');

    await github.as('owner').comment(pull, 'Add a note too.');
    await deliver(await agent.nextTurn());
    await pull.expectReply(/Pushed/);
    await steward.expectTicket('T-1', { stage: 'review' });

    await alice.reply(request, '@steward status');
    await request.expectReply(`is waiting for a review of ${pull.url}`);
    await github.as('owner').merge(pull);
    await request.expectReply(`${pull.url} was merged`);
    await steward.expectTicket('T-1', { outcome: 'merged', turns: 3 });
    assert.equal(agent.evals.length, 1);
  });

  it('is answered once across a crash before the receipt, as is one that was sent meanwhile', async () => {
    const { steward } = stage;
    answerWith('Nothing at present.');
    feishu.faults.afterStore({ ...sends, times: 1 }, () => steward.stop('SIGKILL'));
    const first = await ask('what are you working on?');
    await first.expectReply('Nothing at present.');
    await eventually(() => feishu.connections === 0, { what: 'the crash' });
    // Past the hour in which Feishu itself would refuse a repeat.
    feishu.pass(2 * 3_600_000);
    const missed = await ask('and now?');

    await steward.start();

    await missed.expectReply('Nothing at present.');
    await steward.settled();
    assert.equal(first.replies().length, 1);
  });
});
