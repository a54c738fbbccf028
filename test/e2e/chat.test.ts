import assert from 'node:assert/strict';
import { workflowIds } from '../../src/domain/workflow-ids.ts';
import { eventually } from '../support/eventually.ts';
import { type Feishu, openIdOf, sends, startFeishu } from '../support/feishu/index.ts';
import { acceptance, decide, deliver, report, use } from '../support/parts.ts';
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
  const expectProblem = (words: RegExp) =>
    eventually(
      async () => (await stage.steward.status()).problems.some(({ message }) => words.test(message)),
      {
        what: `a problem that matches ${words}`,
      },
    );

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

  it('starts nothing if it is recalled while it is judged, or while it waits to be', async () => {
    const { agent, steward } = stage;
    const alice = feishu.as('alice');
    const { tickets } = await steward.status();
    const evals = agent.evals.length;
    agent.onEval();
    const talk = await feishu.as('bob').write(feishu.team, 'The guide is too long.');
    const judged = await alice.reply(talk, '@steward delete the guide');
    const turn = await agent.nextEval();
    const waiting = await alice.reply(talk, '@steward delete the rest too');
    await waiting.expectEyes();

    await alice.recall(judged);
    await alice.recall(waiting);

    assert.ok((await turn.call('decide', acceptance)).refused);
    await steward.settled();
    for (const { id } of [judged, waiting]) {
      assert.match((await steward.explain({ url: `feishu:message:${id}` }))[0].reason ?? '', /withdrew it/);
    }
    assert.deepEqual([(await steward.status()).tickets, agent.evals.length], [tickets, evals + 1]);
  });

  it('is a problem while it cannot be read for its Eval, and is set aside once its chat is gone', async () => {
    const { steward } = stage;
    await steward.run('pause');
    const asked = await ask('is the guide up to date?');
    await asked.expectEyes();
    const reads = { method: 'GET', path: `/messages/${asked.id}` };
    const outage = feishu.faults.down(reads);
    await steward.run('resume');
    await steward.expectProblem('evalStalled');

    // A new workflow's Eval starts again from its first attempt.
    const { thread } = await (
      await steward.db()
    )
      .selectFrom('evals')
      .select('thread')
      .where('state', '=', 'pending')
      .executeTakeFirstOrThrow();
    await steward.run('pause');
    const temporal = await stage.temporal();
    await temporal.workflow.getHandle(workflowIds.thread(thread)).terminate();
    feishu.faults.fail(reads, 232009, 'The chat has been dissolved.');
    outage.clear();
    await steward.run('resume');

    await steward.settled();
    const [{ reason }] = await steward.explain({ url: `feishu:message:${asked.id}` });
    assert.match(reason, /cannot be read/);
    assert.deepEqual((await steward.status()).problems, []);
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

  it('cannot be heard with the bot removed or a wrong secret, which are problems while GitHub goes on', async () => {
    const { github, steward } = stage;
    await feishu.expectConnection();
    await feishu.removeBot(feishu.team);
    await expectProblem(/The bot is not in the Feishu chat "team"/);

    const wrong = 'a-wrong-secret-71c2e8';
    await steward.stop();
    steward.env.FEISHU_APP_SECRET = wrong;
    await steward.start();

    await expectProblem(/Could not sign in.*FEISHU_APP_SECRET/);
    answerWith('Still here.');
    await (await github.as('owner').openIssue('@steward-bot are you there?')).expectReply('Still here.');
    const shown = steward.output + JSON.stringify(await steward.status());
    assert.ok(!shown.includes(wrong) && !shown.includes(feishu.appSecret));
  });
});
