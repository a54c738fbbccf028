// The ledger can rebuild any workflow, so runs that other code began are ended, never replayed.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { AppContext } from '../app/context.ts';
import { polledSources } from '../app/triage/poll-source.ts';
import { SetupError } from '../domain/setup-error.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import type { Db } from '../ledger/database.ts';
import { readFact, writeFact } from '../ledger/facts.ts';
import { lastBusy, markOpenTicketsDue } from '../ledger/overdue.ts';
import type { Temporal } from './index.ts';
import { workflowBundle } from './workers.ts';
import { endRun, openRun } from './workflow-client.ts';

/** Every type that a release has had. */
const workflowTypes = ['source', 'thread', 'ticket', 'assignment', 'outbox', 'firing', 'sweep'];
const ownIds = /^(source\/|thread\/|outbox\/|ticket\/T-)/;
const atOnce = pLimit(16);

/** Called before any worker runs. The version is a hash of the workflows' code, so nobody can forget to raise it. */
export async function replaceOldRuns(
  app: AppContext,
  { client, address, namespace }: Pick<Temporal, 'client' | 'address' | 'namespace'>,
  taskQueue: string,
): Promise<void> {
  const { ledger, log } = app;
  const { db } = ledger;
  const code = createHash('sha256')
    .update(await readFile(workflowBundle.codePath))
    .digest('hex');
  const version = `${code.slice(0, 16)} ${address} ${namespace} ${taskQueue}`;
  const isCurrent = (await readFact(db, 'workflowVersion')) === version;

  // Every start replaces the sources' runs, so every start must know that they are its own.
  const ids = polledSources(app).map(workflowIds.source);
  const asked = new Set(isCurrent ? ids : [...ids, ...(await possibleRuns(db, client))]);
  const found = await Promise.all([...asked].map((id) => atOnce(() => openRun(client, id))));
  const runs = found.filter((run) => run !== undefined);
  const queues = [taskQueue, await readFact(db, 'taskQueue')];
  const own = runs.filter((run) => queues.includes(run.taskQueue) && workflowTypes.includes(run.type));
  const other = runs.find((run) => !own.includes(run) && ownIds.test(run.workflowId));
  if (other) {
    throw new SetupError(
      'settings',
      `The Temporal namespace ${namespace} has a workflow ${other.workflowId}, on the task queue ${other.taskQueue}, ` +
        'whose id Steward needs. Give Steward a namespace of its own, or end that workflow.',
    );
  }

  if (isCurrent) return;
  await Promise.all(
    own.map((run) => atOnce(() => endRun(client, run, 'A new run takes over, from the ledger.'))),
  );
  if (own.length > 0)
    log.info(`Ended ${own.length} workflow runs of an earlier version. New ones take over.`);
  await ledger.transact(async (tx) => {
    await markOpenTicketsDue(tx);
    await writeFact(tx.db, 'workflowVersion', version);
    await writeFact(tx.db, 'taskQueue', taskQueue);
  });
}

/** Temporal's list lags behind its runs, so the ids that the ledger expects are added. */
async function possibleRuns(db: Db, client: Client): Promise<string[]> {
  const { tickets, threads } = await lastBusy(db);
  const ids = [
    ...tickets.map(workflowIds.ticket),
    ...threads.flatMap((thread) => [workflowIds.thread(thread), workflowIds.outbox(thread)]),
  ];
  const types = workflowTypes.map((type) => `'${type}'`).join(', ');
  const query = `ExecutionStatus = 'Running' AND WorkflowType IN (${types})`;
  for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
  return ids;
}
