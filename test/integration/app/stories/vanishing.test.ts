import assert from 'node:assert/strict';
import { deliver, report } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('what goes wrong on GitHub', () => {
  const open = inProcess();
  let stage;
  beforeEach(async () => (stage = await open()));

  const shows = (id, pattern) =>
    stage.until(
      async () => {
        const { skipped, threads } = await stage.steward.ticket(id);
        return [...skipped.map(({ reason }) => reason), ...threads.map(({ trouble }) => trouble ?? '')].some(
          (text) => pattern.test(text),
        );
      },
      { what: `${id} to show ${pattern}` },
    );

  it('affects only its own ticket, and shows there with the reason', async () => {
    const { github, steward } = stage;
    const owner = github.as('owner');
    const [deleted, moved, lasting] = [await stage.working(), await stage.working(), await stage.working()];

    // A deleted issue: the question can reach nobody, so the ticket is dropped.
    github.deleteIssue(deleted.issue);
    await shows(deleted.id, /deleted/);
    await report(deleted.turn, 'waiting', { question: 'Which guide?' });
    await steward.expectTicket(deleted.id, { outcome: 'dropped' });
    await steward.settled();
    const unsent = (await steward.ticket(deleted.id)).replies.slice(1);
    assert.deepEqual(
      unsent.map(({ kind, state }) => `${kind} ${state}`),
      ['question dropped', 'result dropped'],
    );
    assert.match(unsent[0].reason, /deleted/);

    // A transferred issue, whose ticket was waiting.
    await report(moved.turn, 'waiting');
    github.transferIssue(moved.issue);
    await shows(moved.id, /transferred/);
    await steward.expectTicket(moved.id, { outcome: 'dropped' });

    // A malformed comment, a new name and a lock keep no work from being delivered.
    const { id, issue, turn } = lasting;
    await steward.expectTicket(id, { stage: 'working', skipped: [] });
    const malformed = { id: 7, user: 7, issue_url: `${github.url}/repos/acme/docs/issues/${issue.number}` };
    github.faults.malformedItem({ path: '/issues/comments' }, malformed);
    await owner.comment(issue, 'Keep it short.');
    await stage.settle();
    assert.match(await turn.steered(), /Keep it short/);
    await shows(id, /malformed item/);
    github.rename('acme/handbook');
    await shows(id, /is now acme\/handbook/);
    await owner.lock(issue);
    github.faults.locked({ path: `/issues/${issue.number}/comments` });
    await deliver(turn);
    const pull = await stage.expectPullRequest();
    await steward.expectTicket(id, { stage: 'review' });
    await shows(id, /locked/);
    await steward.settled();
    const { state, reason } = (await steward.ticket(id)).replies.at(-1);
    assert.deepEqual([state, /locked/.test(reason)], ['dropped', true]);

    // A deleted branch closes the pull request.
    await owner.deleteBranch(pull.branch);
    await steward.expectTicket(id, { outcome: 'closed' });
    await shows(id, /owner deleted the branch/);
    assert.deepEqual((await steward.ticket(deleted.id)).skipped, []);
    assert.equal(stage.turns.length, 3);
  });
});
