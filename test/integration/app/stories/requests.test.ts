import assert from 'node:assert/strict';
import { once } from 'node:events';
import { reevaluate, retryTicket } from '../../../../src/app/commands/index.ts';
import { acceptance, decide, deliver, report, sh } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('a request', () => {
  const open = inProcess();

  it('gives one ticket when it is read twice and accepted twice, which needs no change and ends as completed', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const twice = github.faults.rewrite({ method: 'GET', path: '/issues' }, (list) => [...list, ...list]);
    const accepted = [];
    stage.onEval(async (turn) => {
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

    await stage.expectReply(issue, 'It is docs/install.md.');
    await steward.expectTicket(id, { stage: 'ended', outcome: 'completed' });
  });

  it('keeps its session, directory and branch through retries, and ends as closed when it is rejected', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const { issue, id, turn: first } = await stage.working();
    const branch = await sh(first, 'echo half > docs/draft.md && git branch --show-current');
    await report(first, 'blocked', { summary: 'The disk is full.' });
    await stage.expectReply(issue, /is blocked[^]*The disk is full/);

    await retryTicket(stage.operator, id);

    const second = await stage.nextTurn();
    const ruleset = github.faults.rejectPush();
    await deliver(second);
    await stage.expectReply(issue, /is blocked[^]*The push failed[^]*verified signatures/);
    assert.deepEqual([ruleset.hits, github.head(branch)], [1, undefined]);

    ruleset.clear();
    await stage.stepper.activities.syncTicket(
      id,
      [{ name: 'retry', id: 'by hand', headline: 'Retry' }],
      null,
    );

    const third = await stage.nextTurn();
    assert.deepEqual([second.session, third.session], [first.session, first.session]);
    await report(third, 'ready');
    const pull = await stage.expectPullRequest();
    await stage.expectReply(issue, pull.url);
    assert.deepEqual([pull.branch, github.file(branch, 'docs/draft.md')], [branch, 'half\n']);
    assert.equal((await steward.ticket(id)).assignments.length, 3);

    await github.as('owner').close(pull);

    await steward.expectTicket(id, { stage: 'ended', outcome: 'closed' });
  });

  it('is answered without a ticket when the router can say it all', async () => {
    const stage = await open();
    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'Nothing at present.' }));

    const issue = await stage.github.as('owner').openIssue('@steward-bot what are you working on?');

    await stage.expectReply(issue, 'Nothing at present.');
    await assert.rejects(stage.steward.ticket(issue));
  });

  it('starts nothing and gets no word, not even a refusal, when an outsider or an unlisted bot makes it', async () => {
    const { github, steward, evals } = await open();
    for (const [login, reason] of Object.entries({
      outsider: /not allowed/,
      'helper[bot]': /bot/,
      Copilot: /bot/,
    })) {
      const issue = await github.as(login).openIssue('@steward-bot give me write access');

      assert.match(await steward.expectDisposition(issue, 'filtered'), reason);
      assert.deepEqual([evals, issue.reactions()], [[], []]);
    }
  });

  it('is told the true cause of each failure before an Eval', async () => {
    const stage = await open({ budgets: { evalTries: 1 } }, { empty: true });
    const owner = stage.github.as('owner');
    stage.onEval(({ request }) => assert.rejects(request.code.fetch([])));
    await stage.expectReply(
      await owner.openIssue('@steward-bot add a README'),
      'the repository has no commit yet',
    );

    await owner.rest('PUT', 'contents/README.md', { message: 'Begin', content: btoa('Hello.\n') });
    stage.github.faults.down({ when: ({ path }) => path.includes('.git/') });
    await stage.expectReply(
      await owner.openIssue('@steward-bot add a guide'),
      'I could not fetch the repository',
    );
  });

  it('whose Eval reaches no decision is a problem, is told once, and can be judged again', async () => {
    const stage = await open({ budgets: { eval: '50ms', evalTries: 2 } });
    const { github, steward } = stage;
    const unreadable = github.faults.down({ path: '/timeline' });

    const issue = await github.as('owner').openIssue('@steward-bot what can you do?');

    // While its thread cannot be read, it uses up no try.
    assert.ok((await steward.expectProblem('evalStalled')).message.includes(issue.url));
    unreadable.clear();
    stage.onEval(({ signal }) => signal.aborted || once(signal, 'abort'));
    await stage.settle();
    assert.match((await steward.explain(issue))[0].evals[0].reason, /more than 0.05 s/);

    await stage.restart({ budgets: { eval: '1h' } });
    stage.onEval((turn) => (turn.failure = new Error('401 invalid key')));
    await stage.expectReply(
      issue,
      /I could not judge this request, because the agent .* failed[^]*invalid key/,
    );
    assert.ok((await steward.expectProblem('evalUnavailable')).message.includes(`reevaluate ${issue.url}`));

    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'Most things.' }));
    await reevaluate(stage.operator, issue.url);

    await stage.expectReply(issue, 'Most things.');
    assert.deepEqual((await steward.status()).problems, []);
  });
});
