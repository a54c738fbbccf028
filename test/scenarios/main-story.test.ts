import assert from 'node:assert/strict';
import { decide, deliver, report, sh } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('a request', () => {
  const stage = staged();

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
  });

  it('ends as closed, not merged, when its pull request is rejected', async () => {
    const { id, pull } = await stage.inReview();

    await stage.github.as('owner').close(pull);

    await stage.steward.expectTicket(id, { stage: 'ended', outcome: 'closed' });
  });

  it('ends as completed, with the answer posted, when it needs no change', async () => {
    const { issue, id, turn } = await stage.working('where is the install guide?');

    await report(turn, 'ready', { summary: 'It is docs/install.md.' });

    await issue.expectReply('It is docs/install.md.');
    await stage.steward.expectTicket(id, { stage: 'ended', outcome: 'completed' });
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

  it('has its agent killed by a stop', async () => {
    const { issue, id, turn } = await stage.working();

    await stage.steward.run('stop', id);

    await issue.expectReply(`Stopped ${id}`);
    assert.ok(!turn.alive());
    await stage.steward.expectTicket(id, { outcome: 'stopped' });
  });

  it('keeps its session, directory and branch through a retry', async () => {
    const { issue, id, turn: first } = await stage.working();
    const branch = await sh(first, 'echo half > docs/draft.md && git branch --show-current');
    await report(first, 'blocked', { summary: 'The disk is full.' });
    await issue.expectReply(/is blocked[^]*The disk is full/);

    await stage.steward.run('retry', id);

    const second = await stage.agent.nextTurn();
    assert.deepEqual([second.session, second.cwd], [first.session, first.cwd]);
    await deliver(second);
    const pull = await stage.github.expectPullRequest();
    await issue.expectReply(pull.url);
    assert.deepEqual([pull.branch, stage.github.file(branch, 'docs/draft.md')], [branch, 'half\n']);
    assert.equal((await stage.steward.ticket(id)).assignments.length, 2);
  });
});
