import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Response } from 'undici';
import { z } from 'zod';
import { type Check, type CommitStatus, standingStatuses } from '../shared/checks.ts';
import type { CheckReader, CheckReading } from '../shared/connection.ts';
import { answered, nothingOn } from '../shared/forge-error.ts';
import type { Client, ReadOptions } from './client.ts';
import { understood } from './github-error.ts';
import {
  type CheckRunPayload,
  checkRunSchema,
  checkSuiteSchema,
  isJob,
  runSchema,
  standingRuns,
  standingWorkflows,
  stateOfRun,
  statusSchema,
  type WorkflowRun,
  workflowRunSchema,
} from './standing-checks.ts';

/** What GitHub lists for a commit. Either kind of run may be refused, and will do without the other. */
interface Lists {
  readonly workflows: readonly WorkflowRun[] | undefined;
  readonly checkRuns: readonly CheckRunPayload[] | undefined;
  readonly statuses: readonly CommitStatus[];
}

const hour = 3600;
const commitEvents = /^(push|merge_group|pull_request)$/;

export class Checks implements CheckReader {
  readonly #client: Client;
  /** It must hold a whole rotation of pull requests, or each entry is gone before its next turn. */
  readonly #lastRead = new LRUCache<string, { lists: Lists; next: 'statuses' | 'workflows' }>({ max: 3000 });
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

  async openLog({ job }: { job: number }, _commit: string, signal: AbortSignal): Promise<Response> {
    const address = await this.#client.locate(`actions/jobs/${job}/logs`, { signal });
    // The address is signed and on another host, which must not get the token.
    return this.#client.fetch(address, { signal });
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
