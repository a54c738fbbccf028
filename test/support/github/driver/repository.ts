import assert from 'node:assert/strict';
import type { WaitOptions } from '../../eventually.ts';
import type { Api } from '../http/api.ts';
import { deleteRepository, moveRepository } from '../state/lifecycle.ts';
import { isPull, type Permission } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { workflowRunOf } from '../state/workflows.ts';
import { ACTIONS } from '../state/world.ts';
import { Actor } from './actor.ts';
import type { Expectations } from './expectations.ts';
import { PullHandle, ThreadHandle } from './handles.ts';

/** A `waiting` job waits for a person to approve its deployment. */
type CiResult = 'success' | 'failure' | 'cancelled' | 'skipped' | 'pending' | 'waiting';

interface CiOptions {
  log?: string;
  as?: 'check' | 'status';
  /** By default the job has a workflow to itself. */
  workflow?: string;
  event?: string;
}

/** One repository as a story sees it, under whatever name it has now. */
export class RepositoryHandle {
  readonly #api: Api;
  readonly #record: Repository;
  readonly #expectations: Expectations;

  constructor(api: Api, record: Repository, expectations: Expectations) {
    this.#api = api;
    this.#record = record;
    this.#expectations = expectations;
  }

  /** The stand-in's own record. */
  get record() {
    return this.#record;
  }

  get git() {
    return this.#record.git;
  }

  get id() {
    return this.#record.id;
  }

  get repository() {
    return this.#record.fullName;
  }

  get defaultBranch() {
    return this.#record.defaultBranch;
  }

  get cloneUrl() {
    return `${this.#record.webUrl}.git`;
  }

  account(login: string) {
    return (
      this.#api.world.account(login) ?? assert.fail(`There is no account ${login}; call addAccount first`)
    );
  }

  as(login: string) {
    return new Actor(this.#api, this.#record, this.account(login), this.#expectations);
  }

  /** A result completes the pending check of that name, if there is one; otherwise it is a new run. */
  async ci(sha: string, name: string, result: CiResult, options: CiOptions = {}) {
    const { log = '', as = 'check', workflow = name, event = 'push' } = options;
    const actions = this.as(ACTIONS);
    if (as === 'status') {
      const state = result === 'cancelled' ? 'error' : result;
      await actions.rest('POST', `statuses/${sha}`, { state, context: name, description: log || null });
      return;
    }
    const runs = this.#record.checkRuns;
    const running = runs.findLast((run) => {
      const home = workflowRunOf(this.#record, run);
      const isSame = run.sha === sha && run.name === name && home?.name === workflow && home.event === event;
      return isSame && !run.conclusion;
    });
    const status = result === 'waiting' ? result : 'in_progress';
    const progress = result === 'pending' || result === 'waiting' ? { status } : { conclusion: result };
    const { id } = await (running
      ? actions.rest('PATCH', `check-runs/${running.id}`, progress)
      : actions.rest('POST', 'check-runs', { name, head_sha: sha, workflow, event, ...progress }));
    for (const run of runs) if (run.id === id) run.log = log;
  }

  /** A run of a workflow that has no job, and so no check run. */
  async workflowWithoutJobs(
    sha: string,
    workflow: string,
    state: 'startup_failure' | 'action_required' | 'queued',
  ) {
    const conclusion = state === 'queued' ? undefined : state;
    await this.as(ACTIONS).rest('POST', 'stand-in/workflow-runs', { workflow, head_sha: sha, conclusion });
  }

  /** Merges a pull request that is in the merge queue, or takes it out as failed. */
  async finishQueue({ number }: PullHandle, { passes = true } = {}) {
    await this.as(ACTIONS).rest('POST', `stand-in/merge-queue/${number}`, { passes });
  }

  async expectPullRequest(waiting: WaitOptions = {}) {
    const thread = await this.#expectations.nextThread(this.#record, 'pull request', waiting);
    assert.ok(isPull(thread));
    return new PullHandle(thread, this.#expectations);
  }

  async expectIssue(waiting: WaitOptions = {}) {
    return new ThreadHandle(
      await this.#expectations.nextThread(this.#record, 'issue', waiting),
      this.#expectations,
    );
  }

  /** Everyone's issues, oldest first. */
  issues() {
    const issues = this.#record.threads.filter((thread) => !thread.pull);
    return issues.map((thread) => new ThreadHandle(thread, this.#expectations));
  }

  /** Everyone's pull requests, oldest first. */
  pulls() {
    return this.#record.threads.filter(isPull).map((thread) => new PullHandle(thread, this.#expectations));
  }

  file(ref: string, path: string) {
    return this.#record.git.read(ref, path)?.toString();
  }

  head(branch: string) {
    return this.#record.branches.get(branch);
  }

  branches() {
    return [...this.#record.branches.keys()];
  }

  /** Newest first. */
  log(ref: string) {
    return this.#record.git.log(ref, '--');
  }

  /** With another owner in the name, it is a transfer. */
  rename(fullName: string) {
    const [owner, name] = fullName.split('/');
    moveRepository(this.#record, this.#api.world.owner(owner), name, this.account('owner'));
  }

  archive(archived = true) {
    return this.as('owner').changeSettings({ archived });
  }

  delete() {
    deleteRepository(this.#record, this.account('owner'));
  }

  /** In this repository only. With `none`, a private one gives 404, and a public one can still be read. */
  setPermission(login: string, permission: Permission) {
    this.#record.collaborators.set(this.account(login), permission);
  }

  /** From now on, what happens in this repository is delivered to this URL. */
  addWebhook(url: string, secret: string) {
    return this.#api.world.events.addWebhook(url, secret, { type: 'repository', of: this.#record });
  }
}
