import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { eventually } from '../support/eventually.ts';
import { deliver, report, sh, use } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { staged } from '../support/stage.ts';

describe('a request', () => {
  const stage = staged({ settings: { budgets: { jobAnswer: '100ms' } } });
  const workflowOf = async (id) => (await stage.temporal()).workflow.getHandle(`ticket/${id}`);

  /** The labels of a ticket's timeline in the Temporal UI. */
  async function rowsOf(id) {
    const { events } = await (await workflowOf(id)).fetchHistory();
    return events
      .filter((event) => event.activityTaskScheduledEventAttributes ?? event.timerStartedEventAttributes)
      .map(({ userMetadata }) => defaultPayloadConverter.fromPayload(userMetadata.summary))
      .join('\n');
  }
  const expectRows = (id, pattern) => eventually(async () => (assert.match(await rowsOf(id), pattern), true));

  it('becomes a pull request and a reply, and ends as merged', async () => {
    const { github, agent, steward } = stage;
    const issue = await github
      .as('owner')
      .openIssue("@steward-bot change 'instal' to 'install', don't merge");
    await issue.expectReaction('eyes');
    await issue.expectReply(/On it, as T-1/);

    const turn = await agent.nextTurn();
    assert.match(turn.prompt, /change 'instal' to 'install'/);
    await sh(turn, "sed -i 's/instal /install /' docs/install.md && git commit -qam 'Fix a typo'");
    await report(turn, 'ready', { title: 'Fix a typo in the install guide', resolves: true });
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    await steward.expectTicket('T-1', { stage: 'review' });
    assert.match(github.file(pull.head(), 'docs/install.md') ?? '', /To install the tool/);
    assert.match(pull.body, new RegExp(`Closes #${issue.number}$`));
    await expectRows('T-1', /\nWaiting for a review of pull request #2[^\n]*$/);
    const workflow = await workflowOf('T-1');
    const { stage: queried, pullRequests } = await workflow.query('status');
    assert.deepEqual([queried, pullRequests], ['review', [pull.url]]);

    await stage.temporalCli('workflow', 'signal', '--name', 'retry', '--workflow-id', 'ticket/T-1');
    await expectRows('T-1', /\nRefused retry: T-1 is waiting for a review/);
    await github.as('writer').review(pull, { verdict: 'APPROVE' });
    await github.as('owner').merge(pull);

    await steward.expectTicket('T-1', { stage: 'ended', outcome: 'merged' });
    const shown = await steward.json('show', issue.url);
    assert.equal(shown.request.author, 'owner');
    assert.equal(shown.mandate.strength, 'explicit');
    assert.equal(shown.assignments[0].session, turn.session);
    assert.equal(shown.pullRequests[0].head, pull.head());
    assert.deepEqual(
      shown.replies.map(({ kind, state }) => `${kind} ${state}`),
      ['acknowledgement sent', 'result sent'],
    );
    assert.equal((await workflow.result()).outcome, 'merged');
    const described = await workflow.describe();
    assert.equal(await described.staticSummary(), '`Fix the docs`');
    assert.ok((await described.staticDetails()).includes(`<${shown.request.url}>`));
    const story = [
      "Asked by owner: .*change 'instal'",
      'Mandate \\(explicit\\): Change the docs as asked',
      'Worker reported ready: Done as asked',
      `Pushed ${pull.head().slice(0, 7)} to pull request #2`,
      'writer approved',
      'Pull request was merged',
      'Ended as merged$',
    ];
    assert.match(await rowsOf('T-1'), new RegExp(story.join('[^]*')));
  });

  it('keeps its result pending while GitHub is down, and sends it once after', async () => {
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working('is the guide up to date?');
    const result = async () => (await steward.ticket(id)).replies.find(({ kind }) => kind === 'result');
    const outage = github.faults.down({});

    await report(turn, 'ready', { summary: 'It is.' });

    await eventually(async () => (await result()).failures > 0, { what: 'a failed attempt' });
    assert.deepEqual([(await result()).state, issue.replies().length], ['pending', 1]);

    const lostAnswer = github.faults.storeThenFail({ method: 'POST', path: '/comments', times: 1 });
    outage.clear();

    const reply = await issue.expectReply('It is.');
    await steward.settled();
    const { state, url } = await result();
    assert.deepEqual([state, url, lostAnswer.hits], ['sent', reply.url, 1]);
  });

  it('has a workflow that fails at once, and says why, when the ledger has no such ticket', async () => {
    const { workflow } = await stage.temporal();
    const { taskQueue } = await (await workflowOf('T-1')).describe();

    const run = workflow.execute('ticket', { workflowId: 'ticket/T-999', taskQueue, args: ['T-999'] });

    await assert.rejects(run, ({ cause }) => /no ticket T-999/.test((cause.cause ?? cause).message));
  });

  it('has its assignment hand over when its history is long, and still hears a retry and a stop', async () => {
    const { issue, id, turn } = await stage.working();
    await sh(turn, 'echo half > docs/draft.md');
    await report(turn, 'blocked', { summary: 'No disk.' });
    await issue.expectReply('No disk.');
    await expectRows(id, /\nBlocked, waiting for a retry: No disk[^\n]*$/);
    const { workflow } = await stage.temporal();
    const assignment = `ticket/${id}/assignment/1`;
    const { runId } = await workflow.getHandle(assignment).describe();

    // Temporal suggests continuing as new once a history has 4 MB.
    const handle = await workflowOf(id);
    for (let count = 0; count < 10; count++) await handle.signal('wake', 'x'.repeat(450_000));

    assert.equal(await workflow.getHandle(assignment, runId).result(), 'handedOver');
    await stage.steward.run('retry', id);
    const retried = await stage.agent.nextTurn();
    assert.deepEqual([retried.session, await sh(retried, 'cat docs/draft.md')], [turn.session, 'half']);

    await stage.temporalCli('workflow', 'signal', '--name', 'stop', '--workflow-id', `ticket/${id}`);

    await issue.expectReply(`Stopped ${id}`);
    assert.ok(!retried.alive());
    await expectRows(id, /^(?![^]*Asked)[^]*Stopped by the operator\nEnded as stopped$/);
  });

  it('has its push named in the notice of a stop that crosses it', async () => {
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working();
    github.faults.afterStore({ path: '/git-receive-pack', times: 1 }, async () => {
      await github.as('owner').comment(issue, '@steward-bot stop');
      await steward.expectTicket(id, { outcome: 'stopped' });
    });

    await deliver(turn);

    const notice = await issue.expectReply(`Stopped ${id}`);
    const { branch } = await steward.ticket(id);
    assert.ok(
      notice.text.includes(`Commit ${github.head(branch)?.slice(0, 7)} had just been pushed`),
      notice.text,
    );
  });

  it('keeps its slot for a job whose end wakes the worker, but not for a preview that stays for the reviewer', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn: first } = await stage.working();
    await use(first, 'job_start', { command: 'until [ -e ~/go ]; do sleep 0.1; done; echo built well' });
    await report(first, 'waiting');
    await first.dead();
    assert.equal((await steward.ticket(id)).stage, 'working');

    writeFileSync(path.join(first.cwd, '../home/go'), '');

    const second = await agent.nextTurn();
    assert.match(second.prompt, /it succeeded[^]*built well/);
    const port = await freePort();
    const server = `require('http').createServer((_, answer) => answer.end('preview')).listen(${port}, '127.0.0.1')`;
    await use(second, 'job_start', { command: `${process.execPath} -e "${server}"`, port });
    await deliver(second);
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    await steward.expectTicket(id, { stage: 'review' });
    assert.equal((await steward.status()).slots.held, 0);
    const preview = async () => (await fetch(`http://127.0.0.1:${port}`)).text();
    assert.equal(await eventually(preview), 'preview');

    await github.as('owner').merge(pull);

    await eventually(() => assert.rejects(preview).then(() => true), { what: 'the preview to end' });
  });
});
