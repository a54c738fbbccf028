import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { eventually } from '../support/eventually.ts';
import { report, use } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('budgets', () => {
  const budgets = {
    retries: 1,
    turns: 3,
    jobAnswer: '100ms',
    jobs: '500ms',
    idle: '500ms',
    ticketCost: 1,
    dailyCost: 2,
  };
  const stage = staged({
    settings: { budgets, keepDirectories: '0s', temporal: { sweepInterval: '500ms' } },
  });

  it('try a transient failure again and then fail, and the directory goes some time after the end', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn } = await stage.working();

    turn.fail('429 rate limit');
    (await agent.nextTurn()).fail('429 rate limit');

    await issue.expectReply(/failed[^]*429 rate limit/);
    assert.ok(existsSync(turn.cwd));
    await github.as('owner').close(issue);
    await issue.expectReply(`dropped ${id}`);
    await eventually(() => !existsSync(turn.cwd), { what: 'the directory to be removed' });
    assert.equal((await steward.ticket(id)).outcome, 'dropped');
  });

  it('kill a job that hangs, and block a ticket that then goes quiet', async () => {
    const { issue, turn } = await stage.working();

    await use(turn, 'job_start', { command: 'sleep 1000' });
    await report(turn, 'waiting');

    const told = await stage.agent.nextTurn();
    assert.match(told.prompt, /were killed, because one ran past its time limit/);
    await report(told, 'waiting');
    await issue.expectReply(/is blocked[^]*Nothing has happened/);
  });

  it('block a ticket that takes turn after turn with no word from a person', async () => {
    const { issue, turn: first } = await stage.working();
    let turn = first;

    for (let number = 1; number <= budgets.turns; number++) {
      if (number > 1) turn = await stage.agent.nextTurn();
      await use(turn, 'job_start', { command: 'sleep 1000' });
      await report(turn, 'waiting');
    }

    await issue.expectReply(/is blocked[^]*budgets\.turns/);
    assert.equal(stage.agent.turns.at(-1), turn);
  });

  it('let no deadline run during a pause', async () => {
    const { steward } = stage;
    const { issue, id, turn } = await stage.working();
    await steward.run('pause');
    await report(turn, 'waiting');
    await steward.expectTicket(id, { stage: 'idle' });
    const deadline = Date.now() + 500;
    await eventually(() => Date.now() > deadline);

    await steward.run('resume');

    await issue.expectReply(/is blocked[^]*Nothing has happened/);
    const db = await steward.db();
    const resumed = db
      .selectFrom('events')
      .select('at')
      .where('ticket', '=', id)
      .where('kind', '=', 'unpaused');
    const blocked = (await steward.ticket(id)).replies.at(-1);
    assert.ok(Date.parse(blocked.at) >= (await resumed.executeTakeFirstOrThrow()).at + 500);
  });

  it("block a ticket at its own cost cap, and every ticket at the day's", async () => {
    const { issue, id, turn } = await stage.working();

    turn.cost(2.5);
    turn.end();

    await issue.expectReply(/is blocked[^]*budgets\.ticketCost/);
    await stage.steward.expectTicket(id, { stage: 'blocked', cost: 2.5 });
    const next = await stage.request();
    await next.issue.expectReply(/go on by myself when the day ends[^]*budgets\.dailyCost/);
    assert.equal(stage.agent.turns.at(-1), turn);
  });
});

describe('the watchdog', () => {
  const stage = staged({ settings: { budgets: { silence: '2s' } } });

  it('kills an agent that has gone silent, and blocks its ticket', async () => {
    const { issue, id } = await stage.request();

    await issue.expectReply(/is blocked[^]*no sign of life for 2 seconds/);

    assert.ok(stage.agent.turns.every((turn) => !turn.alive()));
    await stage.steward.expectTicket(id, { stage: 'blocked' });
  });
});

describe("a turn's time limit", () => {
  const stage = staged({ settings: { budgets: { turn: '1s' } } });

  it('kills the agent, and blocks its ticket', async () => {
    const { issue } = await stage.request();

    await issue.expectReply(/is blocked[^]*budgets\.turn\b/);

    assert.ok(stage.agent.turns.every((turn) => !turn.alive()));
  });
});
