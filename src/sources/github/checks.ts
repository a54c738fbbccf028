import { z } from 'zod';
import type { MergeFacts } from '../../intake/forge.ts';
import {
  type CheckRun,
  checkRunSchema,
  runSchema,
  stateOfRun,
  statusSchema,
  type WorkflowRun,
  workflowRunSchema,
} from './check-payloads.ts';
import type { Client, Reading } from './client.ts';
import { answered, nothingOn, understood } from './github-error.ts';
import { type Check, isJob, standingRuns, standingStatuses, standingWorkflows } from './standing-checks.ts';

export interface CheckReading extends Reading {
  /** The head of the default branch also carries the runs that a schedule, a comment or a person started. */
  readonly onDefaultBranch?: boolean;
  /** Reads every status, and not only the newest, to learn when each began. */
  readonly withHistory?: boolean;
}

const hour = 3600;
const commitEvents = /^(push|merge_group|pull_request)$/;

export class Checks {
  readonly #client: Client;
  #forbiddenUntil = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  /** The token was refused the check runs when it last asked, so it sees no CI service but Actions and statuses. */
  get areIncomplete(): boolean {
    return this.#forbiddenUntil > 0;
  }

  async on(commit: string, { onDefaultBranch, withHistory, ...reading }: CheckReading): Promise<Check[]> {
    const runs = await this.#runs(commit, reading, onDefaultBranch ?? false);
    const items = await (withHistory
      ? this.#client.list(`commits/${commit}/statuses`, reading)
      : this.#client.list(`commits/${commit}/status`, reading, 'statuses'));
    return [...runs, ...standingStatuses(understood(z.array(statusSchema), items, 'list of statuses'))];
  }

  /** The jobs that made a workflow run fail, or else the check itself. */
  async failedJobs(check: Check, reading: Reading): Promise<Check[]> {
    if (check.workflowRun === undefined) return [check];
    const items = await this.#client.list(`actions/runs/${check.workflowRun}/jobs`, reading, 'jobs');
    const jobs = understood(z.array(runSchema), items, 'list of jobs')
      .filter((job) => stateOfRun(job) === 'failed')
      .map(({ id, name, html_url, conclusion }) => {
        return { ...check, name, url: html_url || check.url, description: conclusion, job: id };
      });
    return jobs.length > 0 ? jobs : [check];
  }

  /** Either list will do without the other. Workflows are read first, so that none is ahead of its jobs. */
  async #runs(commit: string, reading: Reading, onDefaultBranch: boolean): Promise<Check[]> {
    const listed = await this.#workflowRuns(commit, reading).catch((error: unknown) => {
      if (answered(error, 403, 404)) return error;
      throw error;
    });
    const checkRuns = await this.#checkRuns(commit, reading);
    if (listed instanceof Error) {
      if (!checkRuns) throw listed;
      return standingRuns(checkRuns, [], this.#client.now);
    }
    const workflows = listed.filter(({ event }) => !onDefaultBranch || commitEvents.test(event));
    if (!checkRuns) return standingWorkflows(workflows);
    const suites = new Set(workflows.map(({ check_suite_id }) => check_suite_id));
    const counted = checkRuns.filter(
      (run) => !onDefaultBranch || !isJob(run) || suites.has(run.check_suite?.id),
    );
    return standingRuns(counted, workflows, this.#client.now);
  }

  /** Nothing for a token that may not read check runs, as fine-grained ones may not. */
  async #checkRuns(commit: string, reading: Reading): Promise<CheckRun[] | undefined> {
    if (!reading.fresh && this.#client.now < this.#forbiddenUntil) return undefined;
    const items = await this.#client
      .list(`commits/${commit}/check-runs`, reading, 'check_runs')
      .catch(nothingOn(403));
    this.#forbiddenUntil = items ? 0 : this.#client.now + hour;
    return items && understood(z.array(checkRunSchema), items, 'list of check runs');
  }

  async #workflowRuns(commit: string, reading: Reading): Promise<WorkflowRun[]> {
    const query = { head_sha: commit };
    const items = await this.#client.list('actions/runs', { ...reading, query }, 'workflow_runs');
    return understood(z.array(workflowRunSchema), items, 'list of workflow runs');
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
