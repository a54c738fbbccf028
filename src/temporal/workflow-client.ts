import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Workflows } from '../app/context.ts';
import { sendSignals } from './send-signals.ts';

export function workflowsOn(client: Client, taskQueue: string): Workflows {
  return {
    signal: (signals) => sendSignals(client, taskQueue, signals),
    async isRunning(workflowId) {
      try {
        return (await client.workflow.getHandle(workflowId).describe()).status.name === 'RUNNING';
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return false;
        throw error;
      }
    },
    async forget(workflowId, runId) {
      const request = { namespace: client.options.namespace, workflowExecution: { workflowId, runId } };
      // An account that may not delete leaves that to the namespace's retention.
      await client.workflowService.deleteWorkflowExecution(request).catch(() => undefined);
    },
  };
}
