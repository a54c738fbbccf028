import assert from 'node:assert/strict';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { workflowIds } from '../../src/domain/workflow-ids.ts';
import { UntimedWorker, workflowBundle } from '../../src/temporal/workers.ts';
import { eventually } from '../support/eventually.ts';
import { commit, deliver, report, sh, use } from '../support/parts.ts';
import { programOf, releases } from '../support/releases.ts';
import { staged } from '../support/stage.ts';

for (const [version, released] of Object.entries(releases)) {
  describe(`a state directory that ${version} wrote`, () => {
    let today: string;
    const stage = staged({
      embedded: true,
      settings: { workspace: { check: 'true' } },
      async prepare({ steward }) {
        today = steward.program;
        steward.program = await programOf(released);
      },
    });

    /** Plays on the release, whose ledger only its own program can read, and kills it. */
    async function leaveTicketsInEveryState() {
      const { github, agent, steward } = stage;
      const delivered = async (file: string) => {
        const ticket = await stage.working();
        await deliver(ticket.turn, { [file]: 'First.\n' });
        const pull = await github.expectPullRequest();
        await ticket.issue.expectReply(pull.url);
        return { ...ticket, pull };
      };
      const ended = await delivered('docs/ended.md');
      await github.as('owner').merge(ended.pull);
      const inReview = await delivered('docs/review.md');
      const asking = await stage.working();
      await report(asking.turn, 'waiting', { question: 'Which guide?' });
      await asking.issue.expectReply('Which guide?');
      await eventually(async () => (await steward.json('show', ended.id)).outcome === 'merged');

      const running = await stage.working();
      await commit(running.turn, { 'docs/committed.md': 'Committed.\n' });
      await sh(running.turn, 'echo Draft. > docs/draft.md');
      const down = github.faults.down({ method: 'POST', path: '/comments' });
      await use(running.turn, 'reply', { text: 'Half way there.' });
      await eventually(() => down.hits > 0, { what: 'the reply to be refused' });
      await steward.stop('SIGKILL');
      down.clear();
      assert.equal(agent.turns.length, 4);
      return { ended, inReview, asking, running };
    }

    it('has its running, asking, reviewed and ended tickets carry on, and its unsent reply sent once', async () => {
      const { github, agent, steward } = stage;
      const owner = github.as('owner');
      const { ended, inReview, asking, running } = await leaveTicketsInEveryState();

      steward.program = today;
      const added = github.addRepository('acme/added');
      await steward.configure({ github: { repository: ['acme/added', 'acme/docs'] } });
      await steward.start();

      await running.issue.expectReply('Half way there.');
      const resumed = await agent.nextTurn();
      assert.equal(resumed.session, running.turn.session);
      assert.equal(await sh(resumed, 'cat docs/committed.md docs/draft.md'), 'Committed.\nDraft.');
      await deliver(resumed);
      const pull = await github.expectPullRequest();
      await running.issue.expectReply(pull.url);
      assert.equal(github.file(pull.head(), 'docs/draft.md'), 'Draft.\n');

      await owner.comment(asking.issue, 'The install guide.');
      const answered = await agent.nextTurn();
      assert.equal(answered.session, asking.turn.session);
      await report(answered, 'ready', { summary: 'It is right as it is.' });
      await asking.issue.expectReply('It is right as it is.');

      await owner.comment(inReview.pull, 'One more page, please.');
      await deliver(await agent.nextTurn());
      await inReview.pull.expectReply('Pushed');
      assert.equal(github.file(inReview.pull.head(), 'docs/review.md'), 'First.\n');
      await owner.merge(inReview.pull);
      await steward.expectTicket(inReview.id, { outcome: 'merged' });

      await owner.comment(ended.issue, '@steward-bot one more thing here');
      await deliver(await agent.nextTurn());
      await ended.issue.expectReply(`${(await github.expectPullRequest()).url} with commit`);

      const sameNumber = await stage.request(undefined, undefined, added);
      assert.deepEqual([sameNumber.issue.number, sameNumber.id], [ended.issue.number, 'T-5']);
      await report(await agent.nextTurn(), 'dropped');
      await sameNumber.issue.expectReply('dropped');

      assert.equal(agent.turns.length, 9);
      assert.deepEqual((await steward.status()).problems, []);
      const policies = await (await steward.db()).selectFrom('policies').select('version').execute();
      assert.equal(policies.length, 1, 'The same settings are the same policy.');
    });

    it('keeps the histories of the runs that were replaced', async () => {
      const client = await stage.temporal();
      const statuses = async (query: string) => {
        const runs = [];
        for await (const { status } of client.workflow.list({ query })) runs.push(status.name);
        return runs.sort();
      };

      await eventually(async () => {
        assert.deepEqual(await statuses(`WorkflowId = '${workflowIds.ticket('T-4')}'`), [
          'RUNNING',
          'TERMINATED',
        ]);
        assert.deepEqual(await statuses("WorkflowId = 'sweep' AND ExecutionStatus = 'Running'"), []);
        return true;
      });
    });

    it("has new runs that replay, whatever time limit the SDK has for a workflow's code", async () => {
      const logging = { filter: { core: 'ERROR', other: 'ERROR' } } as const;
      Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging } });
      const handle = (await stage.temporal()).workflow.getHandle(workflowIds.ticket('T-4'));
      const options = { workflowBundle, isolateExecutionTimeout: 1 };

      const replay = UntimedWorker.runReplayHistory(options, await handle.fetchHistory(), handle.workflowId);

      await assert.doesNotReject(replay);
    });
  });
}
