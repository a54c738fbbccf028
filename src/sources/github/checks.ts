import { z } from 'zod';
import type { MergeFacts } from '../../intake/forge.ts';
import type { Client, Reading } from './client.ts';
import { nothingOn, understood } from './github-error.ts';
import { stamp, text } from './payloads.ts';

/** The newest run of a check, a commit status or an Actions workflow. */
export interface Check {
  /** Differs for each run and each attempt. */
  readonly run: string;
  readonly name: string;
  /** A cancelled run, or one that waits for a person, is `undecided`: nothing to mend, and not a pass. */
  readonly state: 'passed' | 'failed' | 'running' | 'undecided';
  readonly at: number;
  readonly url: string;
  readonly description: string;
  /** The Actions job or workflow run that has its log. */
  readonly job?: number;
  readonly workflowRun?: number;
}

const run = z.object({ id: z.number(), name: text, status: text, conclusion: text, html_url: text });
const checkRun = run.extend({
  started_at: stamp.nullish(),
  completed_at: stamp.nullish(),
  app: z.object({ slug: text }).nullish(),
  output: z.object({ title: text, summary: text, text }).optional(),
});
const workflowRun = run.extend({
  workflow_id: z.number(),
  event: text,
  run_attempt: z.number().default(1),
  updated_at: stamp,
});
const status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
  updated_at: stamp,
});

const hour = 3600;

export class Checks {
  readonly #client: Client;
  #forbiddenUntil = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  async on(commit: string, reading: Reading): Promise<Check[]> {
    const runs = (await this.#checkRuns(commit, reading)) ?? (await this.#workflowRuns(commit, reading));
    return [...runs, ...(await this.#statuses(commit, reading))];
  }

  /** The jobs that made a workflow run fail, or else the check itself. */
  async failedJobs(check: Check, reading: Reading): Promise<Check[]> {
    if (check.workflowRun === undefined) return [check];
    const items = await this.#client.list(`actions/runs/${check.workflowRun}/jobs`, reading, 'jobs');
    const jobs = understood(z.array(run), items, 'list of jobs')
      .filter((job) => stateOf(job) === 'failed')
      .map((job) => ({ ...check, name: job.name, url: job.html_url || check.url, job: job.id }));
    return jobs.length > 0 ? jobs : [check];
  }

  /** Nothing for a token that may not read check runs, as fine-grained ones may not. */
  async #checkRuns(commit: string, reading: Reading): Promise<Check[] | undefined> {
    if (!reading.fresh && this.#client.now < this.#forbiddenUntil) return undefined;
    const items = await this.#client
      .list(`commits/${commit}/check-runs`, reading, 'check_runs')
      .catch(nothingOn(403));
    this.#forbiddenUntil = items ? 0 : this.#client.now + hour;
    if (!items) return undefined;
    const runs = understood(z.array(checkRun), items, 'list of check runs');
    return newest(runs, ({ app, name }) => `${app?.slug} ${name}`).map((found) => ({
      run: `check ${found.id} ${found.completed_at}`,
      name: found.name,
      state: stateOf(found),
      at: found.completed_at ?? found.started_at ?? this.#client.now,
      url: found.html_url,
      description: [found.output?.title, found.output?.summary, found.output?.text]
        .filter(Boolean)
        .join('\n'),
      ...(found.app?.slug === 'github-actions' && { job: found.id }),
    }));
  }

  async #workflowRuns(commit: string, reading: Reading): Promise<Check[]> {
    const items = await this.#client.list(
      'actions/runs',
      { ...reading, query: { head_sha: commit } },
      'workflow_runs',
    );
    const runs = understood(z.array(workflowRun), items, 'list of workflow runs');
    return newest(runs, (found) => `${found.workflow_id} ${found.event}`).map((found) => ({
      run: `workflow ${found.id} ${found.run_attempt}`,
      name: found.name,
      state: stateOf(found),
      at: found.updated_at,
      url: found.html_url,
      description: found.conclusion,
      workflowRun: found.id,
    }));
  }

  async #statuses(commit: string, reading: Reading): Promise<Check[]> {
    const items = await this.#client.list(`commits/${commit}/status`, reading, 'statuses');
    return newest(understood(z.array(status), items, 'list of statuses'), ({ context }) => context).map(
      (found) => ({
        run: `status ${found.id}`,
        name: found.context,
        state: states[found.state] ?? 'undecided',
        at: found.updated_at,
        url: found.target_url,
        description: found.description,
      }),
    );
  }
}

/** Checks that have only just finished are still `pending`, since one often starts the next. */
export function ciVerdict(checks: readonly Check[], now: number, ciSettle: number): MergeFacts['ci'] {
  if (checks.length === 0) return 'none';
  if (isBusy(checks, now, ciSettle)) return 'pending';
  if (checks.some(({ state }) => state === 'failed')) return 'failed';
  return checks.every(({ state }) => state === 'passed') ? 'passed' : 'pending';
}

export function isBusy(checks: readonly Check[], now: number, ciSettle: number): boolean {
  return checks.some(({ state, at }) => state === 'running' || Math.max(0, now - at) * 1000 < ciSettle);
}

const states: Readonly<Record<string, Check['state']>> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
  pending: 'running',
};

function stateOf({ status, conclusion }: z.infer<typeof run>): Check['state'] {
  return status === 'completed' ? (states[conclusion] ?? 'undecided') : 'running';
}

function newest<T extends { id: number }>(runs: readonly T[], keyOf: (run: T) => string): T[] {
  return [...new Map(runs.toSorted((a, b) => a.id - b.id).map((each) => [keyOf(each), each])).values()];
}
