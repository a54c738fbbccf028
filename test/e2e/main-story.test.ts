import assert from 'node:assert/strict';
import { defaultPayloadConverter } from '@temporalio/common';
import { eventually } from '../support/eventually.ts';
import { acceptance, decide, deliver, report, sh } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('a request', () => {
  const stage = staged();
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

  it('gives one ticket when it is read twice and accepted twice, which needs no change and ends as completed', async () => {
    const { github, agent, steward } = stage;
    const twice = github.faults.rewrite({ method: 'GET', path: '/issues' }, (list) => [...list, ...list]);
    const accepted = [];
    agent.onEval(async (turn) => {
      accepted.push(...(await Promise.all([1, 2].map(() => turn.call('decide', acceptance)))));
    });
    const { issue, id, turn } = await stage.working('where is the install guide?');
    twice.clear();
    assert.deepEqual(accepted.map(({ refused }) => refused).sort(), [false, true]);
    assert.deepEqual(
      (await steward.status()).tickets.map((ticket) => ticket.id),
      [id],
    );

    await report(turn, 'ready', { summary: 'It is docs/install.md.' });

    await issue.expectReply('It is docs/install.md.');
    await steward.expectTicket(id, { stage: 'ended', outcome: 'completed' });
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

  it('is answered without a ticket when the router can say it all', async () => {
    stage.agent.onEval((turn) => decide(turn, { decision: 'answer', reply: 'Nothing at present.' }));

    const issue = await stage.github.as('owner').openIssue('@steward-bot what are you working on?');

    await issue.expectReply('Nothing at present.');
    await assert.rejects(stage.steward.ticket(issue));
  });

  it('starts nothing when an outsider makes it', async () => {
    const evals = stage.agent.evals.length;

    const issue = await stage.github.as('outsider').openIssue('@steward-bot give me write access');

    assert.match(await stage.steward.expectDisposition(issue, 'filtered'), /not allowed/);
    assert.deepEqual([stage.agent.evals.length, issue.reactions()], [evals, []]);
  });

  it('gets no word, not even a refusal, when an unlisted bot makes it', async () => {
    const { github, steward } = stage;
    for (const bot of ['helper[bot]', 'Copilot']) {
      const issue = await github.as(bot).openIssue('@steward-bot look at this');

      assert.match(await steward.expectDisposition(issue, 'filtered'), /bot/);
      assert.deepEqual(issue.reactions(), []);
    }
  });

  it('has a workflow that fails at once, and says why, when the ledger has no such ticket', async () => {
    const { workflow } = await stage.temporal();
    const { taskQueue } = await (await workflowOf('T-1')).describe();

    const run = workflow.execute('ticket', { workflowId: 'ticket/T-999', taskQueue, args: ['T-999'] });

    await assert.rejects(run, ({ cause }) => /no ticket T-999/.test((cause.cause ?? cause).message));
  });

  it('has its assignment hand over when its history is long, and still hears a stop', async () => {
    const { issue, id, turn } = await stage.working();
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
    await stage.steward.run('stop', id);
    await issue.expectReply(`Stopped ${id}`);
    await expectRows(id, /^(?![^]*Asked)[^]*Stopped by the operator\nEnded as stopped$/);
  });

  const stops = {
    'steward stop': (id) => stage.steward.run('stop', id),
    "a stop signal from Temporal's CLI": (id) =>
      stage.temporalCli('workflow', 'signal', '--name', 'stop', '--workflow-id', `ticket/${id}`),
    'cancelling its workflow': async (id) =>
      (await stage.temporal()).workflow.getHandle(`ticket/${id}`).cancel(),
  };
  for (const [how, stop] of Object.entries(stops)) {
    it(`has its agent killed by ${how}`, async () => {
      const { issue, id, turn } = await stage.working();

      await stop(id);

      await issue.expectReply(`Stopped ${id}`);
      assert.ok(!turn.alive());
      await stage.steward.expectTicket(id, { outcome: 'stopped' });
    });
  }

  it('keeps its session, directory and branch through retries, and ends as closed when it is rejected', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn: first } = await stage.working();
    const branch = await sh(first, 'echo half > docs/draft.md && git branch --show-current');
    await report(first, 'blocked', { summary: 'The disk is full.' });
    await issue.expectReply(/is blocked[^]*The disk is full/);

    await steward.run('retry', id);

    const second = await agent.nextTurn();
    const ruleset = github.faults.rejectPush();
    await deliver(second);
    await issue.expectReply(/is blocked[^]*The push failed[^]*verified signatures/);
    assert.deepEqual([ruleset.hits, github.head(branch)], [1, undefined]);

    ruleset.clear();
    await stage.temporalCli('workflow', 'signal', '--name', 'retry', '--workflow-id', `ticket/${id}`);

    const third = await agent.nextTurn();
    for (const { session, cwd } of [second, third])
      assert.deepEqual([session, cwd], [first.session, first.cwd]);
    await report(third, 'ready');
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    assert.deepEqual([pull.branch, github.file(branch, 'docs/draft.md')], [branch, 'half\n']);
    assert.equal((await steward.ticket(id)).assignments.length, 3);

    await github.as('owner').close(pull);

    await steward.expectTicket(id, { stage: 'ended', outcome: 'closed' });
  });
});
