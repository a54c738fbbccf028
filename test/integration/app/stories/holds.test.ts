import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pause, resume } from '../../../../src/app/commands/index.ts';
import { deliver, report } from '../../../support/parts.ts';
import { holdClock, passTime, releaseClock } from '../../../support/clock.ts';
import { inProcess } from './stage.ts';

describe('what holds a ticket up', () => {
  const open = inProcess();
  afterEach(releaseClock);

  it('is a pause, also through a crash, and the fix for red CI is still owed afterwards', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const owner = github.as('owner');
    const { issue, id, pull } = await stage.inReview();
    await pause(stage.operator);
    await github.ci(pull.head(), 'test', 'failure', { log: 'a link is broken' });
    const unjudged = await owner.openIssue('@steward-bot one more thing');
    await steward.expectTicket(id, { stage: 'queued' });
    await unjudged.expectReaction('eyes');

    await stage.restart();

    await owner.comment(issue, '@steward-bot status');
    await stage.expectReply(issue, 'I am paused.');
    await stage.expectNoTurn();
    await owner.comment(unjudged, '@steward-bot stop');
    await stage.expectReply(unjudged, 'I will not take up');
    await resume(stage.operator);
    const fixing = await stage.nextTurn();
    assert.match(fixing.freshPrompt, /fix the docs[^]*a link is broken/, 'A lost session can be replaced.');
    await deliver(fixing);
    await stage.expectReply(pull, 'Pushed');
    assert.equal(stage.evals.length, 1);
  });

  it('is no deadline that ran during a pause', async () => {
    holdClock();
    const stage = await open({ budgets: { idle: '10m' } });
    const { issue, id, turn } = await stage.working();
    await pause(stage.operator);
    await report(turn, 'waiting');
    await stage.steward.expectTicket(id, { stage: 'idle' });
    passTime(3_600_000);
    await stage.settle();

    await resume(stage.operator);

    passTime(599_000);
    await stage.settle();
    assert.equal((await stage.steward.ticket(id)).stage, 'idle');
    passTime(1000);
    await stage.expectReply(issue, /is blocked[^]*Nothing has happened/);
  });

  it('is turn after turn with no word from a person', async () => {
    const stage = await open({ budgets: { turns: 3 } });
    const { issue, id } = await stage.request();
    const { api } = stage.stepper;

    for (const job of ['one', 'two', 'three']) {
      const turn = await stage.nextTurn();
      await api.jobStarted(id, job, 'make');
      await report(turn, 'waiting');
      await stage.settle();
      await api.jobEnded(id, job, { passed: true, output: '' });
    }

    await stage.expectReply(issue, /is blocked[^]*budgets\.turns/);
    await stage.expectNoTurn();
  });

  it("is the day's cost cap, whichever ticket has reached it", async () => {
    const stage = await open({ budgets: { dailyCost: 2 } });
    const { id } = await stage.working();
    const next = await stage.request();
    const { api } = stage.stepper;

    await api.spent(id, 2.5);

    assert.equal(await api.beginTurn(await stage.stepper.owedTurn()), undefined);
    await stage.expectReply(next.issue, /go on by myself when the day ends[^]*budgets\.dailyCost/);
  });

  it('is a failing `prepare`, with its output, which a retry runs again', async () => {
    const stage = await open();
    const error = path.join(stage.steward.dir, 'error');
    writeFileSync(error, 'No such package.');
    await stage.restart({ workspace: { prepare: `! cat ${error}` } });
    const { issue, id } = await stage.request();
    await stage.expectReply(issue, /`prepare` command failed, so the agent never started[^]*No such package/);
    await stage.expectNoTurn();

    rmSync(error);
    await stage.github.as('owner').comment(issue, '@steward-bot retry');

    await stage.expectReply(issue, id);
    await report(await stage.nextTurn(), 'dropped');
    await stage.expectReply(issue, `dropped ${id}`);
  });
});
