import assert from 'node:assert/strict';
import { staged } from '../support/stage.ts';

describe("a first start, on an empty repository and in another team's namespace", () => {
  const theirs = { taskQueue: 'billing' };
  const stage = staged({
    empty: true,
    settings: { budgets: { evalTries: 1 } },
    prepare: async (stage) =>
      (await stage.temporal()).workflow.start('sweep', { ...theirs, workflowId: 'sweep' }),
  });
  const statusOf = async (id: string) =>
    (await (await stage.temporal()).workflow.getHandle(id).describe()).status.name;

  it('names the true cause of each failure before an Eval', async () => {
    const { github, agent } = stage;
    const owner = github.as('owner');
    await (
      await owner.openIssue('@steward-bot add a README')
    ).expectReply('the repository has no commit yet');

    await owner.rest('PUT', 'contents/README.md', { message: 'Begin', content: btoa('Hello.\n') });
    const outage = github.faults.down({ when: ({ path }) => path.includes('.git/') });
    await (await owner.openIssue('@steward-bot add a guide')).expectReply('I could not fetch the repository');

    outage.clear();
    assert.equal(agent.evals.length, 0);
  });

  it('leaves their workflows alone, and does not start if one has an id that it needs', async () => {
    const { steward } = stage;
    const { workflow } = await stage.temporal();
    await steward.stop();
    await workflow.getHandle('source/github').terminate();
    await workflow.start('source', { ...theirs, workflowId: 'source/github' });

    await assert.rejects(steward.start(), /has a workflow source\/github, on the task queue billing/);

    assert.deepEqual([await statusOf('sweep'), await statusOf('source/github')], ['RUNNING', 'RUNNING']);
  });
});
