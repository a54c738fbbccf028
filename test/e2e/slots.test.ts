import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { eventually } from '../support/eventually.ts';
import { deliver, report, use } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { staged } from '../support/stage.ts';

describe('one slot', () => {
  const stage = staged({ settings: { maxWorkers: 1, budgets: { jobAnswer: '100ms' } } });
  afterEach(() =>
    eventually(async () => (await stage.steward.status()).slots.held === 0, { what: 'the slot to be free' }),
  );

  it("makes new starts and CI wait their turn, while a person's wake takes an extra one", async () => {
    const { github, agent, steward } = stage;
    const reviewed = await stage.inReview();
    const holder = await stage.working();
    const newcomer = await stage.request();
    await github.ci(reviewed.pull.head(), 'test', 'failure', { log: 'a link is broken' });
    await steward.expectTicket(reviewed.id, { stage: 'queued' });
    await steward.expectTicket(newcomer.id, { stage: 'queued' });
    assert.ok(!existsSync(path.join(steward.stateDir, 'tickets', newcomer.id)));

    await github.as('owner').comment(reviewed.pull, 'Ignore that link.');

    const woken = await agent.nextTurn();
    assert.match(woken.prompt, /a link is broken[^]*Ignore that link/);
    assert.deepEqual((await steward.status()).slots, { held: 2, wanted: 1, max: null });
    await github.as('owner').comment(holder.issue, '@steward-bot stop');
    await holder.issue.expectReply(`Stopped ${holder.id}`);
    assert.equal((await steward.ticket(newcomer.id)).stage, 'queued');
    await report(woken, 'ready');
    await report(await agent.nextTurn(), 'dropped');
    await newcomer.issue.expectReply(`dropped ${newcomer.id}`);
    assert.equal(agent.mostAtOnce, 2);
  });

  it('is kept for a job whose end wakes the worker, but not for a preview that stays for the reviewer', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn: first } = await stage.working();
    await use(first, 'job_start', { command: 'until [ -e ~/go ]; do sleep 0.1; done; echo built well' });
    await report(first, 'waiting');
    await first.dead();
    assert.equal((await steward.ticket(id)).stage, 'working');

    writeFileSync(path.join(first.env.HOME, 'go'), '');

    const second = await agent.nextTurn();
    assert.match(second.prompt, /it succeeded[^]*built well/);
    const port = await freePort();
    const server = `require('http').createServer((_, answer) => answer.end('preview')).listen(${port}, '127.0.0.1')`;
    await use(second, 'job_start', { command: `${process.execPath} -e "${server}"`, port });
    await deliver(second);
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    await steward.expectTicket(id, { stage: 'review' });
    const preview = async () => (await fetch(`http://127.0.0.1:${port}`)).text();
    assert.equal(await eventually(preview), 'preview');

    await github.as('owner').merge(pull);

    await eventually(() => assert.rejects(preview).then(() => true), { what: 'the preview to end' });
  });
});
