import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { workflowIds } from '../src/domain/workflow-ids.ts';
import { eventually } from '../test/support/eventually.ts';
import type { RepositoryHandle } from '../test/support/github/index.ts';
import type { Stage } from '../test/support/stage.ts';
import type { Finding } from './findings.ts';
import { note, type Report, seconds } from './report.ts';

const comments = 12_000;
const burst = 500;
const historyLimit = 10_000;
const stopLimit = 5000;
const timeout = 300_000;

/** 12,000 comments during a turn that never ends, and then a stop. */
export async function flood(stage: Stage, repository: RepositoryHandle): Promise<Report> {
  const { agent, steward } = stage;
  const client = await stage.temporal();
  const db = await steward.db();
  const owner = repository.as('owner');
  const { issue, id } = await stage.working(undefined, undefined, repository);
  const [ticket, assignment] = [workflowIds.ticket(id), workflowIds.assignment(id, 1)];
  const stored = ({ url }: { url: string }) => {
    const row = db.selectFrom('triggers').select('at').where('url', '=', url);
    return eventually(() => row.executeTakeFirst(), { what: `${url} to be read`, timeout });
  };

  let written = 0;
  async function comment(upTo: number) {
    while (written < upTo) {
      const last = await owner.comment(issue, `Thought ${++written}`);
      if (written % burst !== 0) continue;
      await stored(last);
      note(`${written} comments read`);
    }
  }
  // Comments reach a ticket in batches, so alone they would fill no history. Signals sent by hand make up the rest.
  const stale = { kind: 'wait', epoch: 0 };
  await Promise.all([comment(comments / 3), fill(client, assignment, 'stepChanged', stale)]);
  await Promise.all([
    comment((2 * comments) / 3),
    fill(client, ticket, 'wake', { id: 'flood', headline: 'Flood' }),
  ]);
  const turn = await eventually(() => agent.turns.length > 2 && agent.turns.find((each) => each.alive()), {
    what: 'the turn to go on after both histories were replaced',
    timeout,
  });
  await comment(comments - 1);
  await owner.comment(issue, `Thought ${++written}`);
  assert.ok(turn.alive(), 'The turn ended before the stop.');

  const stop = await owner.comment(issue, '@steward-bot stop');
  await eventually(() => !turn.alive(), { what: 'the worker to die', timeout });
  const stopTook = Date.now() - (await stored(stop)).at;
  await issue.expectReply(`Stopped ${id}`, { timeout });

  const runs = await runsOn(client);
  const longest = (workflowId?: string) =>
    Math.max(
      ...runs.filter((run) => run.workflowId === (workflowId ?? run.workflowId)).map(({ events }) => events),
    );
  const continued = (workflowId: string) =>
    runs.filter((run) => run.workflowId === workflowId && run.status === 'CONTINUED_AS_NEW').length;
  const read = await db.selectFrom('holdings').select('trigger').execute();
  const checks: [boolean, Finding['kind'], string][] = [
    [read.length === comments, 'lost', `The ticket held ${read.length} comments.`],
    [longest() < historyLimit, 'broken', `A history has ${longest()} events.`],
    [continued(ticket) > 0, 'broken', 'The ticket never continued as new.'],
    [continued(assignment) > 0, 'broken', 'The assignment never continued as new.'],
    [stopTook < stopLimit, 'broken', `The stop took ${seconds(stopTook)}.`],
    [agent.mostAtOnce === 1, 'broken', `${agent.mostAtOnce} workers ran at once.`],
  ];
  const summary = (workflowId: string) =>
    `${longest(workflowId)} events, continued as new: ${continued(workflowId)}`;
  return {
    figures: {
      'Comments held by the ticket': read.length,
      'Longest history': `${longest()} events`,
      "  the ticket's": summary(ticket),
      "  the assignment's": summary(assignment),
      'Stop read to worker dead': seconds(stopTook),
    },
    findings: checks.filter(([holds]) => !holds).map(([, kind, what]) => ({ kind, what })),
  };
}

/** Wakes a workflow until it has a new run. Like Steward itself, it sends more only once the last were taken. */
async function fill(client: Client, workflowId: string, signal: string, payload: object) {
  const handle = client.workflow.getHandle(workflowId);
  const { runId } = await handle.describe();
  for (let now = await handle.describe(); now.runId === runId; now = await handle.describe()) {
    assert.ok(now.historyLength < historyLimit, `${workflowId} has ${now.historyLength} events.`);
    if (now.raw.pendingWorkflowTask) await sleep(50);
    else await Promise.all(Array.from({ length: 20 }, () => handle.signal(signal, payload)));
  }
  note(`${workflowId} continued as new`);
}

async function runsOn(client: Client) {
  const runs = [];
  for await (const { workflowId, runId } of client.workflow.list()) {
    const { historyLength, status } = await client.workflow.getHandle(workflowId, runId).describe();
    runs.push({ workflowId, events: historyLength, status: status.name });
  }
  return runs;
}
