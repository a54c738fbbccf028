import assert from 'node:assert/strict';
import { Client } from '@temporalio/client';
import { PollLoops } from '../../../src/app/triage/poll-loops.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { SourceWorkflows } from '../../../src/temporal/source-workflows.ts';
import { openConnection } from '../../../src/temporal/target.ts';
import { workflowsOn } from '../../../src/temporal/workflow-client.ts';
import { eventually } from '../../support/eventually.ts';
import { sharedTemporal } from '../../support/temporal.ts';
import { accept, memoryLedger } from '../../unit/ledger/memory-ledger.ts';

describe('a workflow whose task keeps failing', () => {
  it('is a problem, and gets a new run', async function () {
    this.timeout(120_000);
    const server = await sharedTemporal();
    const namespace = await server.newNamespace();
    const connection = await openConnection({ namespace, options: { address: server.address } });
    try {
      const client = new Client({ connection, namespace });
      const { ledger } = await memoryLedger(1);
      const id = await accept(ledger);
      const app = {
        ledger,
        workflows: workflowsOn(client, 'q'),
        sources: new Map(),
        accounts: new Map(),
        sweepInterval: 0,
      };
      const workflows = new SourceWorkflows(
        { ...app, log: { warn: () => undefined } },
        client,
        'q',
        new PollLoops(app),
      );
      const options = { workflowId: `ticket/${id}`, taskQueue: 'q', workflowTaskTimeout: '1s' };
      const handle = await client.workflow.start('ticket', options);
      async function failTask() {
        const service = connection.workflowService;
        const { taskToken } = await connection.withDeadline(Date.now() + 60_000, () =>
          service.pollWorkflowTaskQueue({ namespace, taskQueue: { name: 'q' } }),
        );
        await service.respondWorkflowTaskFailed({ namespace, taskToken, failure: { message: 'A bug.' } });
      }

      await failTask();
      await workflows.rebuildStuck();
      assert.deepEqual(await readProblems(ledger.db), []);

      await failTask();
      const problem = await eventually(async () => {
        await workflows.rebuildStuck();
        return (await readProblems(ledger.db))[0];
      });

      const { runId, status } = await handle.describe();
      assert.deepEqual([problem.kind, status.name], ['workflowStuck', 'RUNNING']);
      assert.notEqual(runId, handle.firstExecutionRunId);
    } finally {
      await connection.close();
    }
  });
});
