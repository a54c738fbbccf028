import assert from 'node:assert/strict';
import { pause, resume } from '../../../../src/app/commands/index.ts';
import { readAllSources } from '../../../../src/app/recovery/recover-ledger.ts';
import { type Feishu, openIdOf } from '../../../support/feishu/index.ts';
import { acceptance, decide, use } from '../../../support/parts.ts';
import { never } from '../../git/remote.ts';
import { statusClock } from '../status-clock.ts';
import { withFeishu } from './chat-stage.ts';
import { inProcess } from './stage.ts';

describe('a request on Feishu', () => {
  let feishu: Feishu;
  let stage;
  const chats = withFeishu();
  const open = inProcess();
  beforeEach(async () => {
    ({ feishu } = chats);
    stage = await open({
      feishu: { appId: feishu.appId },
      policy: { allow: ['owner', `feishu:${openIdOf('alice')}`] },
    });
    await chats.join(stage);
  });

  const reasonFor = async ({ id }) =>
    (await stage.steward.explain({ url: `feishu:message:${id}` }))[0].reason;
  const expectRecorded = (message) => stage.until(() => reasonFor(message).then(() => true));
  const expectProblem = (words: RegExp) =>
    stage.until(
      async () => (await stage.steward.status()).problems.some(({ message }) => words.test(message)),
      {
        what: `a problem that matches ${words}`,
      },
    );

  it('has its status in the acknowledgement, for as long as Feishu lets that be edited', async () => {
    const pass = statusClock(() => stage.control);
    const asked = await feishu.as('alice').write(feishu.team, '@steward fix the guide');
    const reply = await stage.expectReply(asked, /On it/);
    const [words, key] = reply.text.split('\n\n');
    const turn = await stage.nextTurn();
    await use(turn, 'report', { state: 'progress', summary: 'Asking <at user_id="all"></at>' });
    await pass();

    assert.ok(reply.text.startsWith(`${words}\n\n`) && reply.text.endsWith(`\n\n${key}`));
    assert.match(reply.text, /T-1 is being worked on\.\n\nLatest: Asking ＜at/);
    assert.equal((await stage.control.sources.get('feishu').read(asked.thread)).posts[1].text, words);

    reply.record.edits = 20;
    await pass(700);
    await feishu.as('alice').reply(asked, '@steward status');
    await stage.expectReply(asked, /Latest: Asking[^]*can no longer be edited/);
    assert.deepEqual((await stage.steward.status()).problems, []);
  });

  it('starts nothing if it is recalled while it is judged, or while it waits to be', async () => {
    const alice = feishu.as('alice');
    await pause(stage.operator);
    const talk = await feishu.as('bob').write(feishu.team, 'The guide is too long.');
    const judged = await alice.reply(talk, '@steward delete the guide');
    const waiting = await alice.reply(talk, '@steward delete the rest too');
    for (const message of [judged, waiting]) await expectRecorded(message);
    stage.onEval(async (turn) => {
      await alice.recall(judged);
      await alice.recall(waiting);
      assert.ok((await turn.call('decide', acceptance)).refused);
    });

    await resume(stage.operator);

    await stage.steward.settled();
    for (const message of [judged, waiting]) assert.match(await reasonFor(message), /withdrew it/);
    assert.deepEqual([(await stage.steward.status()).tickets, stage.evals.length], [[], 1]);
  });

  it('is a problem while it cannot be read for its Eval, and is set aside once its chat is gone', async () => {
    const { steward } = stage;
    await pause(stage.operator);
    const asked = await feishu.as('alice').write(feishu.team, '@steward is the guide up to date?');
    await expectRecorded(asked);
    const reads = { method: 'GET', path: `/messages/${asked.id}` };
    const outage = feishu.faults.down(reads);
    await resume(stage.operator);
    await steward.expectProblem('evalStalled');

    feishu.faults.fail(reads, 232009, 'The chat has been dissolved.');
    outage.clear();

    await steward.settled();
    assert.match(await reasonFor(asked), /cannot be read/);
    assert.deepEqual((await steward.status()).problems, []);
  });

  it('cannot be heard with the bot removed or a wrong secret, which are problems while GitHub goes on', async () => {
    const { github, steward } = stage;
    await feishu.removeBot(feishu.team);
    await expectProblem(/The bot is not in the Feishu chat "team"/);

    const appSecret = 'a-wrong-secret-71c2e8';
    await chats.listen(stage, { appSecret });
    await readAllSources(stage.control, never);

    await expectProblem(/Could not sign in.*FEISHU_APP_SECRET/);
    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'Still here.' }));
    await stage.expectReply(await github.as('owner').openIssue('@steward-bot are you there?'), 'Still here.');
    const shown = JSON.stringify(await steward.status());
    assert.ok(!shown.includes(appSecret) && !shown.includes(feishu.appSecret));
  });
});
