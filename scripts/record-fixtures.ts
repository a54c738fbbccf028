// Plays a few stories on the built program, and keeps their histories and ledger for test/upgrades.
import assert from 'node:assert/strict';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, hostname, tmpdir } from 'node:os';
import path from 'node:path';
import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils.js';
import Database from 'better-sqlite3';
import { statePaths } from '../src/service/paths.ts';
import { workflowIds } from '../src/workflows/names.ts';
import { eventually } from '../test/support/eventually.ts';
import { deliver } from '../test/support/parts.ts';
import { Stage } from '../test/support/stage.ts';
import { stopSharedTemporal } from '../test/support/temporal.ts';

const root = path.join(import.meta.dirname, '..');
const { version } = JSON.parse(await readFile(path.join(root, 'package.json'), 'utf8'));
const folder = path.join(root, 'test/upgrades/fixtures', version);
/** A source and the sweep repeat themselves, so the start of their histories is enough. */
const standingEvents = 30;

const stage = new Stage();
try {
  await stage.open({ settings: { workspace: { check: 'true' } } });
  const files = await historiesOf(await stage.temporal(), await play());
  await stage.steward.stop();
  files.set('ledger.db', await compactLedger());

  for (const [name, content] of files) assertAnonymous(name, content);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  for (const [name, content] of files) await writeFile(path.join(folder, name), content);
  console.log(`Recorded ${[...files.keys()].join(', ')} in ${path.relative(root, folder)}`);
} finally {
  await stage.close();
  await stopSharedTemporal();
}

/** T-1 fails once, is steered and is merged. T-2 is stopped. T-3 is left in its turn. Gives the workflows to keep. */
async function play() {
  const { github, agent, steward } = stage;
  const owner = github.as('owner');
  const merged = await stage.working();
  merged.turn.fail('429 rate limit');
  const second = await agent.nextTurn();
  await owner.comment(merged.issue, 'Mention the proxy too.');
  await second.steered();
  github.faults.storeThenFail({ method: 'POST', path: '/comments', times: 1 });
  await deliver(second);
  const pull = await github.expectPullRequest();
  await merged.issue.expectReply(pull.url);
  await steward.settled();
  await owner.merge(pull);
  await steward.expectTicket(merged.id, { outcome: 'merged' });

  const stopped = await stage.working();
  await owner.comment(stopped.issue, '@steward-bot stop');
  await stopped.issue.expectReply('Stopped');
  await stage.working();
  await steward.settled();

  const thread = `github:${merged.issue.number}` as const;
  return {
    'ticket-merged': workflowIds.ticket(merged.id),
    'ticket-stopped': workflowIds.ticket(stopped.id),
    'assignment-merged': workflowIds.assignment(merged.id, 1),
    'assignment-stopped': workflowIds.assignment(stopped.id, 1),
    thread: workflowIds.thread(`github:${stopped.issue.number}`),
    outbox: workflowIds.outbox(thread),
    source: workflowIds.source('github'),
    sweep: workflowIds.sweep(),
  };
}

async function historiesOf(client: Client, workflows: Record<string, string>) {
  const files = new Map<string, Buffer>();
  for (const [name, workflowId] of Object.entries(workflows)) {
    const isStanding = name === 'source' || name === 'sweep';
    const first = await firstRun(client, workflowId);
    if (!isStanding) await first.result();
    const { events } = JSON.parse(historyToJSON(await first.fetchHistory()));
    const lines: string[] = events.map((event: object) => JSON.stringify(event, withoutMachine));
    const end = lines.findIndex((line, at) => at >= standingEvents && line.includes('WORKFLOW_TASK_STARTED'));
    const kept = isStanding && end > 0 ? lines.slice(0, end + 1) : lines;
    files.set(`${name}.json`, Buffer.from(`{"events":[\n${kept.join(',\n')}\n]}\n`));
  }
  return files;
}

/** A thread's first run has its Eval, and later ones may have only a command. */
async function firstRun(client: Client, workflowId: string) {
  const { runId } = await eventually(async () => {
    const runs = [];
    for await (const run of client.workflow.list({ query: `WorkflowId = '${workflowId}'` })) runs.push(run);
    return runs.sort((a, b) => a.startTime.getTime() - b.startTime.getTime())[0];
  });
  return client.workflow.getHandle(workflowId, runId);
}

/** Workers and their sticky queues are named after the process and the host. */
function withoutMachine(_key: string, value: unknown) {
  return typeof value === 'string' ? value.replace(/^\d+@.*/, 'steward') : value;
}

async function compactLedger() {
  const copy = path.join(stage.steward.dir, 'compact.db');
  const ledger = new Database(statePaths(stage.steward.stateDir).ledger);
  ledger.pragma('page_size = 512');
  ledger.prepare('vacuum into ?').run(copy);
  ledger.close();
  return readFile(copy);
}

function assertAnonymous(name: string, content: Buffer) {
  const text = content.toString();
  const payloads = [...text.matchAll(/"data":"([^"]*)"/g)].map(([, data]) => Buffer.from(data, 'base64'));
  const all = [text, ...payloads].join('\n');
  for (const trace of [`@${hostname()}`, `${tmpdir()}/`, `${homedir()}/`, root, process.execPath])
    assert.ok(!all.includes(trace), `${name} would give away ${trace}`);
}
