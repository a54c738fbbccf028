import {
  type Client,
  type Workflow,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { Workflows } from '../app/context.ts';
import type { Signal } from '../domain/signal.ts';
import { workflowIds } from '../domain/workflow-ids.ts';

export function workflowsOn(client: Client, taskQueue: string): Workflows {
  return {
    signal: (signals) => sendSignals(client, taskQueue, signals),
    isRunning: async (workflowId) => (await openRun(client, workflowId)) !== undefined,
  };
}

const workflowsAtOnce = 8;
const timeoutMs = 5000;

/** Sends each signal, starting its workflow if need be. It never throws: the sweep makes up for what is lost. */
export async function sendSignals(
  client: Client,
  taskQueue: string,
  signals: readonly Signal[],
): Promise<void> {
  const byWorkflow = new Map<string, Signal[]>();
  for (const signal of signals) {
    const workflowId = workflowIds[signal.workflow](signal.id);
    byWorkflow.set(workflowId, [...(byWorkflow.get(workflowId) ?? []), signal]);
  }
  // The senders share one iterator. Each gives up at its first failure, so an outage costs one wait and not many.
  const waiting = byWorkflow.entries();
  async function sender(): Promise<void> {
    for (const [workflowId, ordered] of waiting) {
      for (const signal of ordered) {
        await client.withDeadline(Date.now() + timeoutMs, () => send(client, taskQueue, workflowId, signal));
      }
    }
  }
  await Promise.allSettled(Array.from({ length: workflowsAtOnce }, sender));
}

function send(client: Client, taskQueue: string, workflowId: string, signal: Signal): Promise<unknown> {
  return client.workflow.signalWithStart<Workflow, unknown[]>(signal.workflow, {
    workflowId,
    taskQueue,
    args: [signal.id],
    ...(signal.workflow === 'ticket'
      ? {
          signal: signal.name,
          signalArgs: [signal.notice],
          staticSummary: signal.caption?.summary,
          staticDetails: signal.caption?.details,
        }
      : { signal: 'wake', signalArgs: [] }),
  });
}

/** A workflow's newest run, unless it has ended or there is none. */
export async function openRun(client: Client, id: string): Promise<WorkflowExecutionDescription | undefined> {
  const run = await client.workflow.getHandle(id).describe().catch(nothingIfGone);
  return run?.status.name === 'RUNNING' ? run : undefined;
}

/** False if the run has just ended by itself. */
export async function endRun(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
  reason: string,
): Promise<boolean> {
  return Boolean(await client.workflow.getHandle(workflowId, runId).terminate(reason).catch(nothingIfGone));
}

function nothingIfGone(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
}
