import assert from 'node:assert/strict';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pino } from 'pino';
import { controlActivities } from '../../../src/activities/control.ts';
import { activatePolicy } from '../../../src/app/access/activate-policy.ts';
import { backUp } from '../../../src/app/commands/backup.ts';
import type { AppContext, RepositoryContext } from '../../../src/app/context.ts';
import { commitDecision } from '../../../src/app/evals/commit-decision.ts';
import { gatherEvalContext } from '../../../src/app/evals/eval-context.ts';
import { readAllSources, recoverTickets } from '../../../src/app/recovery/recover-ledger.ts';
import { Repositories } from '../../../src/app/repositories/registry.ts';
import { AccountPolls } from '../../../src/app/triage/poll-account.ts';
import { callWorkerTool } from '../../../src/app/turns/worker-tools.ts';
import type { Settings } from '../../../src/config/index.ts';
import { soleRepository } from '../../../src/config/repository.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { owedStep } from '../../../src/domain/plan.ts';
import { stageOf } from '../../../src/domain/stage.ts';
import { type Mirror, openMirror } from '../../../src/git/mirror.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { createDatabase } from '../../../src/ledger/database.ts';
import { readEval } from '../../../src/ledger/evals.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { overdueEvals, overdueThreads } from '../../../src/ledger/overdue.ts';
import { policyInForce } from '../../../src/ledger/policies.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { recordedRepositories } from '../../../src/ledger/repositories.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { readTrigger } from '../../../src/ledger/triggers.ts';
import type { ForgeAccount } from '../../../src/platforms/forge-account.ts';
import { connectGitHubAccount } from '../../../src/platforms/github/index.ts';
import { classifyCandidate } from '../../../src/policy/gate.ts';
import { checkServable, firstListing } from '../../../src/service/first-listing.ts';
import { repositoryContext } from '../../../src/service/repository-context.ts';
import { openOperatorSource } from '../../../src/service/sources.ts';
import { type GitHub, startGitHub } from '../../support/github/index.ts';
import * as sample from '../../unit/domain/samples.ts';

const ever = Number.MAX_SAFE_INTEGER;
const { signal } = new AbortController();
const grant = { title: 'Fix the docs', scope: 'The docs.', acknowledgement: '', rules: [] };

/** Control's activities on a real ledger and the stand-in GitHub. The test plays Temporal, the router and the runner. */
export class Rig {
  /** The first repository's context. Where the settings name only that one, it is `app` too. */
  control!: RepositoryContext;
  app!: AppContext;
  readonly #mirrors = new Map<string, Mirror>();
  dir!: string;
  readonly github: GitHub;
  #account!: ForgeAccount;
  #polls = 0;

  constructor(github: GitHub) {
    this.github = github;
  }

  /** `backup` is what an earlier rig's `backUp` gave. `account` takes the place of one on the stand-in. */
  async start({
    allow = ['owner', 'writer'],
    backup = '',
    settings = {} as Partial<Settings>,
    router = undefined,
    account: given = undefined as ForgeAccount | undefined,
  } = {}) {
    const { budgets = sample.budgets, maxWorkers = 9, workspace = {}, repositories = [], policy } = settings;
    const all = {
      ...settings,
      budgets,
      maxWorkers,
      workspace,
      repositories,
      agent: settings.agent ?? {},
      schedules: settings.schedules ?? [],
    } as Settings;
    this.dir = backup || (await scratch());
    const db = await createDatabase(statePaths(this.dir).ledger);
    const account = (this.#account =
      given ??
      (await connectGitHubAccount({
        ...{ apiUrl: this.github.url, token: 'token-steward-bot', label: 'steward', requestTimeout: 20_000 },
        ...{ pollInterval: 1, writeInterval: 0, settleTime: 0, ciSettle: 0 },
        repositories: settings.github?.repositories ?? ['acme/docs'],
      })));
    const first = await firstListing(account, await recordedRepositories(db), all)
      .then((found) => (checkServable([found]), found))
      .catch((error: unknown) => db.destroy().then(() => Promise.reject(error)));
    const shared = {
      ledger: new Ledger(db, { ...all, signal: () => undefined }),
      ...{ log: pino({ level: 'silent' }), redact: (text) => text },
    };
    const parts = {
      settings: all,
      mirrors: { of: (key, forge) => this.#mirrorOf(key, forge) },
      routerWith: () => router,
    };
    this.app = {
      ...{ ...shared, router, startedAt: Date.now(), writeTimeout: 20_000 },
      repositories: await Repositories.open({
        ...shared,
        open: (each) => repositoryContext(this.app, each, parts),
      }),
      accounts: new Map([[account.name, account]]),
      sources: new Map([['operator', openOperatorSource(db)]]),
      replies: { retryDelay: 0, maxRetryDelay: 0 },
      logsDir: statePaths(this.dir).logs,
    } as AppContext;
    await this.app.repositories.reconcile(account.name, first.listing);
    this.control = this.app.repositories.of(first.served[0].key);
    // So what a test changes in the one holds for the other.
    if (!settings[account.name] || soleRepository(all)) this.app = this.control;
    await mkdir(this.control.logsDir, { recursive: true });
    await (policy ? activatePolicy(this.app, policy) : this.allow(allow));
    await recoverTickets(this.control.ledger);
    await readAllSources(this.app, signal);
    return this;
  }

  #mirrorOf(key: string, forge: RepositoryContext['forge']) {
    const paths = statePaths(this.dir);
    const mirror =
      this.#mirrors.get(key) ??
      openMirror({
        dir: key === 'github' ? paths.mirror : path.join(paths.mirrors, key.replace(':', '-')),
        remote: (use) => forge.remote(use),
        ...{ committer: forge.committer, defuse: forge.safeCommitMessage, secrets: [] },
      });
    this.#mirrors.set(key, mirror);
    return mirror;
  }

  closeMirrors() {
    for (const mirror of this.#mirrors.values()) mirror.close();
  }

  get db() {
    return this.control.ledger.db;
  }

  get operator() {
    return { ...this.control, actor: { who: 'user:ops', way: 'cli' } };
  }

  allow(allow: string[]) {
    return activatePolicy(this.control, { ...sample.policy, mode: 'off', allow });
  }

  async backUp() {
    const dir = await scratch();
    await backUp(this.dir, statePaths(dir).ledger);
    return dir;
  }

  async close() {
    await this.db.destroy();
    await rm(this.dir, { recursive: true, force: true });
  }

  async poll() {
    const next = () => ({ key: `poll ${++this.#polls}`, readsHints: false, signal });
    const polls = AccountPolls.of(this.#account);
    while ((await polls.poll(this.app, next())).more);
    while (await polls.hasHints(this.app)) await polls.poll(this.app, { ...next(), readsHints: true });
  }

  /** Treats every trigger. With `accepts`, the router accepts all that it is asked about and may take. */
  async route({ accepts = true } = {}) {
    const threads = [
      ...(await overdueThreads(this.db, 'triggers', ever)),
      ...(await overdueEvals(this.db, ever)),
    ];
    const routing = controlActivities(this.app);
    for (const { id } of threads) {
      for (let { next } = await routing.route(id); next && accepts; { next } = await routing.route(id))
        await this.#judge(next.eval);
    }
  }

  async #judge(id: number) {
    const row = await readEval(this.db, id);
    const trigger = await readTrigger(this.db, row.trigger);
    const repo = row.repository ? this.app.repositories.of(row.repository) : this.control;
    const context = await gatherEvalContext(repo, {
      ...{
        eval: row,
        row: trigger,
        version: await policyInForce(this.db),
        standing: 'allowed',
        strength: 'explicit',
      },
      candidate: classifyCandidate(trigger.body, 'allowed', row.purpose === 'returned'),
    });
    const decision = row.purpose === 'held' ? { kind: 'ignore' } : { kind: 'accept', grant };
    await this.control.ledger.transact((tx) => commitDecision(tx, context, { ...decision, reason: 'So.' }));
  }

  async send() {
    const sending = controlActivities(this.app);
    for (const { id } of await overdueThreads(this.db, 'receipts', ever)) {
      for (let next; (next = await sending.nextReceipt(id));) await sending.send(next.key);
    }
  }

  /** Does all that is owed, short of the workers' turns. */
  async settle(polls = 1) {
    for (let count = 0; count < polls; count++) await this.poll();
    await this.route();
    for (const { id } of await this.db.selectFrom('tickets').select('id').execute()) {
      if (owedStep(await this.ticket(id)) === 'finish') await this.#record(id, { kind: 'assignmentEnded' });
    }
    await this.send();
  }

  /** Someone asks, and Steward acknowledges. */
  async request(login = 'owner') {
    const issue = await this.github.as(login).openIssue('@steward-bot fix the docs');
    await this.settle();
    const { text } = await issue.expectReply(/On it/);
    return { issue, id: /T-\d+/.exec(text)[0] };
  }

  ticket(id: string) {
    return readTicket(this.db, id);
  }

  /** Its outcome, or else its stage. */
  async stateOf(id: string) {
    const ticket = await this.ticket(id);
    return ticket.outcome ?? stageOf(ticket);
  }

  async problem(kind: string) {
    return (await readProblems(this.db)).find((problem) => problem.kind === kind)?.message;
  }

  async #record(id: string, result) {
    const { epoch } = await this.ticket(id);
    await controlActivities(this.app).record(id, 0, { epoch, ...result });
  }

  async take(id: string, event) {
    const { epoch } = await this.ticket(id);
    const { refusal } = await this.control.ledger.transact((tx) =>
      apply(tx, id, undefined, { epoch, ...event }),
    );
    assert.equal(refusal, undefined);
  }

  async beginTurn(id: string) {
    if (!(await this.ticket(id)).prepared)
      await this.take(id, { kind: 'prepared', result: { passed: true } });
    await this.take(id, { kind: 'turnBegan', instructions: '', promptRevision: 0 });
  }

  async call(id: string, tool: string, input: object) {
    return callWorkerTool(
      this.control,
      { ticket: id, epoch: (await this.ticket(id)).epoch },
      { tool, input },
    );
  }

  async turn(id: string, report: object) {
    if (!(await this.ticket(id)).turn) await this.beginTurn(id);
    await this.take(id, { kind: 'reported', report: { summary: 'Done.', ...report } });
    const read = (await this.ticket(id)).turn.inputs;
    await this.#record(id, { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read } });
  }

  /** A turn that ends with a commit, which is pushed and announced. Gives the pull request. */
  async deliver(id: string) {
    const { line, pulls } = await this.ticket(id);
    const commit = await this.github
      .as('steward-bot')
      .push(line.branch, { [`docs/${++this.#polls}-${id}.md`]: 'More.\n' });
    await this.turn(id, { state: 'ready', commit, resolves: false });
    await this.take(id, { kind: 'inspected', verdict: { kind: 'clear', check: false } });
    const { pull } = await this.control.forge.openPull(
      { ...line, title: 'Fix', body: '' },
      async () => signal,
    );
    await this.#record(id, { kind: 'published', landing: { kind: 'pushed', pull } });
    await this.send();
    if (pulls.length === 0) await this.github.expectPullRequest();
    return this.github.pulls().find(({ number }) => number === pull.number);
  }

  /** A ticket that waits for a review. */
  async inReview() {
    const { issue, id } = await this.request();
    const pull = await this.deliver(id);
    await issue.expectReply(pull.url);
    return { issue, id, pull };
  }
}

const scratch = () => mkdtemp(path.join(tmpdir(), 'steward-rig-'));

/** Gives each test a stand-in and a way to start rigs on it. A test fails if Steward posted what it did not expect. */
export function rigged() {
  const rigs: Rig[] = [];
  const stage = {
    github: undefined as GitHub,
    async start(options?: Parameters<Rig['start']>[0]) {
      const rig = await new Rig(stage.github).start(options);
      rigs.push(rig);
      return rig;
    },
  };
  beforeEach(async () => (stage.github = await startGitHub()));
  afterEach(async function () {
    for (const rig of rigs.splice(0)) await rig.close();
    await stage.github.close();
    if (!this.currentTest.isFailed()) stage.github.assertNothingElse();
  });
  return stage;
}
