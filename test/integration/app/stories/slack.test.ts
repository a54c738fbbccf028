import assert from 'node:assert/strict';
import { ticketNamed } from '../../../../src/app/queries/find-by-name.ts';
import { loadSettings } from '../../../../src/config/index.ts';
import { configuredChatAccess } from '../../../../src/config/repository.ts';
import { accept, decide, deliver, report, use } from '../../../support/parts.ts';
import { posts } from '../../../support/slack/index.ts';
import { statusClock } from '../status-clock.ts';
import { withSlack } from './chat-stage.ts';
import { inProcess } from './stage.ts';

describe('a request on Slack', () => {
  let slack, stage, alice;
  const chats = withSlack();
  const open = inProcess();
  const allow = ['owner', 'slack:U0ALICE', 'slack:U0GUS', 'slack:U0EVE'];
  beforeEach(async () => {
    ({ slack } = chats);
    alice = slack.as('alice');
    stage = await open({ slack: { apiUrl: slack.apiUrl }, policy: { allow } });
    await chats.join(stage);
  });

  async function working() {
    const asked = await alice.write(slack.team, '@steward fix the guide');
    return { asked, acknowledgement: await stage.expectReply(asked, /On it/), turn: await stage.nextTurn() };
  }
  const pressesRecorded = async () =>
    (await stage.control.ledger.db.selectFrom('audit').selectAll().where('way', '=', 'button').execute()).map(
      ({ who, action, ticket }) => `${who} ${action} ${ticket}`,
    );

  it("is approved only by an allowed member's press under the newest plan", async () => {
    stage.onEval((turn) => accept(turn, { planFirst: true }));
    const { asked, turn } = await working();
    await report(turn, 'plan', { summary: 'Delete docs/**, and tell <!channel>.' });
    const first = await stage.expectReply(asked, /plan 1.*docs\/\*\*, and tell &lt;!channel&gt;/s);
    assert.deepEqual(first.labels, ['Approve', 'Stop']);
    await alice.reply(asked, 'Only mend it.');
    await report(await stage.nextTurn(), 'plan', { summary: 'Mend the guide.' });
    const second = await stage.expectReply(asked, 'plan 2');

    await alice.press(first, 'Approve');
    await stage.expectReply(asked, /not approved, since that button belongs to an earlier question.*plan 2/);
    for (const name of ['bob', 'gus', 'eve'])
      for (const label of second.labels) await slack.as(name).press(second, label);
    await stage.expectNoTurn();
    assert.equal((await stage.steward.ticket('T-1')).stage, 'approval');

    slack.faults.deliverEach(3);
    await alice.press(second, 'Approve');
    await stage.expectReply(asked, 'Approved for T-1: plan 2. `U0ALICE` pressed the button.');
    await deliver(await stage.nextTurn());
    await stage.expectReply(asked, (await stage.expectPullRequest()).url);
    assert.deepEqual(await pressesRecorded(), ['slack:U0ALICE approve T-1']);
    assert.equal((await ticketNamed(stage.control.ledger.db, asked.link)).id, 'T-1');
  });

  it('takes no written approval from before the plan, and a press while its post is still in doubt', async () => {
    stage.onEval((turn) => accept(turn, { planFirst: true }));
    const { asked, turn } = await working();
    slack.faults.deliverEach(0);
    const early = await alice.reply(asked, '@steward approve');
    slack.faults.clear();
    await report(turn, 'plan', { summary: 'Mend the guide.' });
    slack.faults.storeThenDrop({ ...posts, times: 1 });
    await stage.stepper.work();
    const plan = await stage.expectReply(asked, 'plan 1');
    await slack.events.message(slack.team, early.record);
    await stage.expectReply(asked, 'written before I asked');

    await alice.press(plan, 'Approve');
    await stage.expectReply(asked, 'Approved for T-1: plan 1.');
  });

  it('is retried only from the news of its present hold, and stopped from its status', async () => {
    const pass = statusClock(() => stage.control);
    const { asked, acknowledgement, turn } = await working();
    await use(turn, 'report', { state: 'progress', summary: 'Asking <!channel>' });
    await pass();
    assert.match(acknowledgement.text, /T-1 is being worked on\.\n\nLatest: Asking &lt;!channel&gt;/);

    await report(turn, 'blocked', { summary: 'The disk is full.' });
    const first = await stage.expectReply(asked, 'T-1 is blocked');
    await alice.press(first, 'Retry');
    await stage.expectReply(asked, 'Retrying T-1');
    await report(await stage.nextTurn(), 'blocked', { summary: 'This would delete data.' });
    await stage.expectReply(asked, 'T-1 is blocked');
    await alice.press(first, 'Retry');
    await stage.expectReply(asked, 'T-1 has moved on');
    await stage.expectNoTurn();

    await alice.press(acknowledgement, 'Stop');
    await stage.expectReply(asked, 'Stopped T-1');
    await pass(60);
    assert.deepEqual(acknowledgement.labels, []);
    assert.deepEqual(await pressesRecorded(), ['slack:U0ALICE retry T-1', 'slack:U0ALICE stop T-1']);
  });

  it('takes every command in a direct message without a mention', async () => {
    const asked = await alice.writeDirectly('fix the guide');
    await stage.expectReply(asked, /On it/);
    for (const [command, answer] of [
      ['help', 'Here is what you can ask'],
      ['status', 'T-1'],
      ['approve', 'not waiting for an approval'],
      ['retry', 'Only a blocked'],
      ['remember: Write British English.', 'M-1'],
      ['memories', 'British'],
      ['forget M-1', 'M-1'],
      ['stop', 'Stopped T-1'],
    ]) {
      await alice.reply(asked, command);
      await stage.expectReply(asked, answer);
    }
    assert.equal(stage.evals.length, 1);
  });

  it('denies no ability of the forge in help that is asked for before any work', async () => {
    const { text } = await stage.expectReply(await alice.writeDirectly('help'), 'I cannot:');
    assert.doesNotMatch(text.slice(text.indexOf('I cannot:')), /rerun|resolve|new title/);
  });

  it('goes to the repository that its channel is tied to, and from elsewhere to no private one', async () => {
    stage.github.addRepository('acme/vault');
    const tied = slack.addChannel('vault', ['alice']);
    await stage.restart({
      github: { repository: 'acme/*' },
      slack: { repositories: { [tied.id]: 'acme/vault' } },
    });
    stage.stepper.rig.app.chatAccess = configuredChatAccess(await loadSettings(stage.steward.file));
    await chats.join(stage);

    const id = await stage.acknowledged(await alice.write(tied, '@steward fix the guide in acme/docs'));
    assert.equal((await stage.steward.ticket(id)).repository, 'acme/vault');

    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'I know no such repository.' }));
    for (const asked of [
      await alice.write(slack.team, `@steward what is ${id} in acme/vault?`),
      await alice.writeDirectly('acme/vault'),
    ]) {
      await stage.expectReply(asked, 'no such');
      assert.match(stage.evals.at(-1).prompt, /The repository is `acme\/docs`/);
      assert.doesNotMatch(stage.evals.at(-1).prompt, /Fix the docs/);
    }
  });
});
