import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { MergeFacts } from '../forge.ts';
import type { Client, ReadOptions } from './client.ts';
import { answered, nothingOn, understood } from './github-error.ts';
import {
  type Check,
  type CheckRunPayload,
  checkRunSchema,
  checkSuiteSchema,
  type CommitStatus,
  isJob,
  runSchema,
  standingRuns,
  standingStatuses,
  standingWorkflows,
  stateOfRun,
  statusSchema,
  type WorkflowRun,
  workflowRunSchema,
} from './standing-checks.ts';

export interface CheckReading extends ReadOptions {
  /** The head of the default branch also carries the runs that a schedule, a comment or a person started. */
  readonly onDefaultBranch?: boolean;
  /** Reads every status, and not only the newest, to learn when each began. */
  readonly withHistory?: boolean;
  /** There is no sign of a change, so two requests must do unless they show one. */
  readonly isRoutine?: boolean;
}

/** What GitHub lists for a commit. Either kind of run may be refused, and will do without the other. */
interface Lists {
  readonly workflows: readonly WorkflowRun[] | undefined;
  readonly checkRuns: readonly CheckRunPayload[] | undefined;
  readonly statuses: readonly CommitStatus[];
}

const hour = 3600;
const commitEvents = /^(push|merge_group|pull_request)$/;

export class Checks {
  readonly #client: Client;
  readonly #lastRead = new LRUCache<string, { lists: Lists; next: 'statuses' | 'workflows' }>({ max: 500 });
  #forbiddenUntil = 0;
  #workflowsRefused = false;

  constructor(client: Client) {
    this.#client = client;
  }

  /**
   * The token was refused a list when it last asked. Without check runs it sees no CI service but Actions and
   * statuses, and without workflow runs no workflow that could not start.
   */
  get areIncomplete(): boolean {
    return this.#forbiddenUntil > 0 || this.#workflowsRefused;
  }

  async on(
    commit: string,
    { onDefaultBranch, withHistory, isRoutine, ...reading }: CheckReading,
  ): Promise<Check[]> {
    const unchanged = isRoutine ? await this.#unchanged(commit, reading) : undefined;
    const lists = unchanged ?? (await this.#read(commit, reading, withHistory ?? false));
    if (!unchanged && !withHistory) this.#lastRead.set(commit, { lists, next: 'statuses' });
    return [...this.#runs(lists, onDefaultBranch ?? false), ...standingStatuses(lists.statuses)];
  }

  /** A workflow that could not start leaves its pull request `clean`. Without the workflow runs, only its suite tells. */
  async hidesFailedWorkflow(commit: string): Promise<boolean> {
    if (!this.#workflowsRefused) return false;
    const items = await this.#client
      .list(`commits/${commit}/check-suites`, { fresh: true }, 'check_suites')
      .catch(nothingOn(403, 404, 422));
    return understood(z.array(checkSuiteSchema), items ?? [], 'list of check suites').some(
      ({ app, conclusion, latest_check_runs_count: jobs }) =>
        app?.slug === 'github-actions' && jobs === 0 && conclusion.endsWith('failure'),
    );
  }

  /** The jobs that made a workflow run fail, or else the check itself. */
  async failedJobs(check: Check, reading: ReadOptions): Promise<Check[]> {
    if (check.workflowRun === undefined) return [check];
    const items = await this.#client.list(`actions/runs/${check.workflowRun}/jobs`, reading, 'jobs');
    const jobs = understood(z.array(runSchema), items, 'list of jobs')
      .filter((job) => stateOfRun(job) === 'failed')
      .map(({ id, name, html_url, conclusion }) => {
        return { ...check, name, url: html_url || check.url, description: conclusion, job: id };
      });
    return jobs.length > 0 ? jobs : [check];
  }

  /** Workflows are read first, so that none is ahead of its jobs. */
  async #read(commit: string, reading: ReadOptions, withHistory: boolean): Promise<Lists> {
    const listed = await this.#workflowRuns(commit, reading).catch((error: unknown) => {
      if (answered(error, 403, 404)) return error;
      throw error;
    });
    const checkRuns = await this.#checkRuns(commit, reading);
    this.#workflowsRefused = listed instanceof Error;
    if (listed instanceof Error && !checkRuns) throw listed;
    const statuses = await this.#statuses(commit, reading, withHistory);
    return { workflows: listed instanceof Error ? undefined : listed, checkRuns, statuses };
  }

  /** The lists as last read, if the check runs and one of the other two, in turn, are still the same. */
  async #unchanged(commit: string, reading: ReadOptions): Promise<Lists | undefined> {
    const last = this.#lastRead.get(commit);
    if (!last?.lists.checkRuns) return undefined;
    const { lists, next } = last;
    this.#lastRead.set(commit, { lists, next: next === 'statuses' ? 'workflows' : 'statuses' });
    if (!isDeepStrictEqual(await this.#checkRuns(commit, reading), lists.checkRuns)) return undefined;
    const other = await (next === 'statuses'
      ? this.#statuses(commit, reading, false)
      : this.#workflowRuns(commit, reading).catch(nothingOn(403, 404)));
    return isDeepStrictEqual(other, lists[next]) ? lists : undefined;
  }

  #runs({ workflows: listed, checkRuns }: Lists, onDefaultBranch: boolean): Check[] {
    if (!listed) return standingRuns(checkRuns ?? [], [], this.#client.now);
    const workflows = listed.filter(({ event }) => !onDefaultBranch || commitEvents.test(event));
    if (!checkRuns) return standingWorkflows(workflows);
    const suites = new Set(workflows.map(({ check_suite_id }) => check_suite_id));
    const counted = checkRuns.filter(
      (run) => !onDefaultBranch || !isJob(run) || suites.has(run.check_suite?.id),
    );
    return standingRuns(counted, workflows, this.#client.now);
  }

  /** Nothing for a token that may not read check runs, as fine-grained ones may not. */
  async #checkRuns(commit: string, reading: ReadOptions): Promise<CheckRunPayload[] | undefined> {
    if (!reading.fresh && this.#client.now < this.#forbiddenUntil) return undefined;
    const items = await this.#client
      .list(`commits/${commit}/check-runs`, reading, 'check_runs')
      .catch(nothingOn(403));
    this.#forbiddenUntil = items ? 0 : this.#client.now + hour;
    return items && understood(z.array(checkRunSchema), items, 'list of check runs');
  }

  async #statuses(commit: string, reading: ReadOptions, withHistory: boolean): Promise<CommitStatus[]> {
    const history = withHistory
      ? await this.#client.list(`commits/${commit}/statuses`, reading).catch(nothingOn(403, 404, 422))
      : undefined;
    const items = history ?? (await this.#client.list(`commits/${commit}/status`, reading, 'statuses'));
    return understood(z.array(statusSchema), items, 'list of statuses');
  }

  async #workflowRuns(commit: string, reading: ReadOptions): Promise<WorkflowRun[]> {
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
