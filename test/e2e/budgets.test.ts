import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { eventually } from '../support/eventually.ts';
import { report, use } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('budgets', () => {
  const budgets = {
    retries: 1,
    jobAnswer: '100ms',
    jobs: '500ms',
    idle: '500ms',
    ticketCost: 1,
  };
  const stage = staged({
    settings: { budgets, keepDirectories: '0s', temporal: { sweepInterval: '500ms' } },
  });

  it('try a transient failure again and then fail, and the directory goes some time after the end', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn } = await stage.working();

    turn.crash('Out of memory');
    (await agent.nextTurn()).crash('Out of memory');

    await issue.expectReply(/failed[^]*Out of memory/);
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

  it('block a ticket at its cost cap', async () => {
    const { issue, id, turn } = await stage.working();

    turn.cost(2.5);
    turn.end();

    await issue.expectReply(/is blocked[^]*budgets\.ticketCost/);
    await stage.steward.expectTicket(id, { stage: 'blocked', cost: 2.5 });
  });
});
