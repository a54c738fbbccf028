import assert from 'node:assert/strict';
import type { WaitOptions } from '../eventually.ts';
import { Actor } from './driver/actor.ts';
import { Expectations } from './driver/expectations.ts';
import { PullHandle, ThreadHandle, type Handle } from './driver/handles.ts';
import { Server } from './http/server.ts';
import { App } from './state/app.ts';
import { isPull, stamp } from './state/records.ts';
import { removeThread, transferThread } from './state/threads.ts';
import { Webhook } from './state/webhooks.ts';
import { workflowRunOf } from './state/workflows.ts';
import { ACTIONS, STEWARD, type AccountOptions } from './state/world.ts';

export type { Actor } from './driver/actor.ts';
export type { PostHandle, PullHandle, ThreadHandle } from './driver/handles.ts';
export type { Fault, Match, SeenRequest } from './http/faults.ts';

/** A `waiting` job waits for a person to approve its deployment. */
type CiResult = 'success' | 'failure' | 'cancelled' | 'skipped' | 'pending' | 'waiting';

interface CiOptions {
  log?: string;
  as?: 'check' | 'status';
  /** By default the job has a workflow to itself. */
  workflow?: string;
  event?: string;
}

/** A running stand-in for GitHub, and the driver with which a story plays everyone but Steward. */
export class GitHub {
  readonly url: string;
  readonly faults: Server['faults'];
  /** The journal of what arrived over HTTP, git included. */
  readonly requests: Server['requests'];
  readonly #server: Server;
  readonly #world: Server['world'];
  readonly #expectations: Expectations;

  constructor(server: Server) {
    this.url = server.world.url;
    this.faults = server.faults;
    this.requests = server.requests;
    this.#server = server;
    this.#world = server.world;
    this.#expectations = new Expectations(server.world.main);
  }

  get repository() {
    return this.#world.main.fullName;
  }

  get defaultBranch() {
    return this.#world.main.defaultBranch;
  }

  get cloneUrl() {
    return `${this.#world.main.webUrl}.git`;
  }

  /** Throws if any answer broke GitHub's schemas, or a fault's hook threw. */
  async close() {
    await this.#world.webhook?.idle();
    return this.#server.close();
  }

  account(login: string) {
    return this.#world.account(login) ?? assert.fail(`There is no account ${login}; call addAccount first`);
  }

  as(login: string) {
    return new Actor(this.#server.api, this.account(login), this.#expectations);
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
    const runs = this.#world.main.checkRuns;
    const running = runs.findLast((run) => {
      const home = workflowRunOf(this.#world.main, run);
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
    const thread = await this.#expectations.nextThread('pull request', waiting);
    assert.ok(isPull(thread));
    return new PullHandle(thread, this.#expectations);
  }

  async expectIssue(waiting: WaitOptions = {}) {
    return new ThreadHandle(await this.#expectations.nextThread('issue', waiting), this.#expectations);
  }

  assertNothingElse() {
    this.#expectations.assertNothingElse();
  }

  /** Everyone's issues, oldest first. */
  issues() {
    const issues = this.#world.main.threads.filter((thread) => !thread.pull);
    return issues.map((thread) => new ThreadHandle(thread, this.#expectations));
  }

  /** Everyone's pull requests, oldest first. */
  pulls() {
    return this.#world.main.threads
      .filter(isPull)
      .map((thread) => new PullHandle(thread, this.#expectations));
  }

  file(ref: string, path: string) {
    return this.#world.main.git.read(ref, path)?.toString();
  }

  head(branch: string) {
    return this.#world.main.branches.get(branch);
  }

  branches() {
    return [...this.#world.main.branches.keys()];
  }

  /** Newest first. */
  log(ref: string) {
    return this.#world.main.git.log(ref, '--');
  }

  /** How many of an account's requests counted against its quota. */
  charged(login = STEWARD) {
    return this.#world.charged.get(this.account(login)) ?? 0;
  }

  deleteIssue({ record }: ThreadHandle) {
    removeThread(record, 'deleted');
  }

  transferIssue({ record }: ThreadHandle) {
    transferThread(record);
  }

  rename(fullName: string) {
    const { main } = this.#world;
    const [owner, name] = fullName.split('/');
    main.formerNames.push(main.fullName);
    main.owner = this.#world.account(owner) ?? this.#world.addAccount(owner, { type: 'Organization' });
    main.name = name;
  }

  /** Moves an item's stamps back, as if it had taken that long to show up. */
  backdate({ record }: Handle, seconds: number) {
    const earlier = (time: string) => stamp(Date.parse(time) - seconds * 1000);
    record.createdAt = earlier(record.createdAt);
    record.updatedAt = earlier(record.updatedAt);
    if ('submittedAt' in record && record.submittedAt) record.submittedAt = earlier(record.submittedAt);
  }

  /** Installs a GitHub App, whose bot account counts as Steward. */
  installApp(slug = 'steward-app') {
    const account = this.#world.addAccount(`${slug}[bot]`, { permission: 'write', isSteward: true });
    return (this.#world.app = new App(slug, account));
  }

  /** From now on, what happens is delivered to this URL. */
  addWebhook(url: string, secret: string) {
    return (this.#world.webhook = new Webhook(url, secret));
  }

  /** For a login that exists, changes its permission. */
  addAccount(login: string, options?: AccountOptions) {
    return this.#world.addAccount(login, options);
  }

  /** What the account wrote stays, with `user: null`. */
  deleteAccount(login: string) {
    this.account(login).deleted = true;
  }

  addToTeam(team: string, login: string) {
    const [{ teams }, key] = [this.#world, team.toLowerCase()];
    teams.set(key, new Set(teams.get(key)).add(this.account(login)));
  }

  removeFromTeam(team: string, login: string) {
    this.#world.teams.get(team.toLowerCase())?.delete(this.account(login));
  }
}

/** With `empty`, the repository has no commit yet. */
export async function startGitHub({ port = 0, empty = false } = {}): Promise<GitHub> {
  const server = new Server();
  if (empty) {
    server.world.main.git.run(['update-ref', '-d', 'refs/heads/main']);
    server.world.main.branches.clear();
  }
  await server.listen(port);
  return new GitHub(server);
}
