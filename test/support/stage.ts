import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@temporalio/client';
import { openConnection } from '../../src/temporal/target.ts';
import { type ScriptedAgent, type ScriptedAgentOptions, startScriptedAgent } from './agent/index.ts';
import { type GitHub, type RepositoryHandle, startGitHub, type ThreadHandle } from './github/index.ts';
import { accept, deliver } from './parts.ts';
import { freePort } from './ports.ts';
import { bestSandbox } from './sandbox.ts';
import { merged, Steward, type Tree } from './steward.ts';
import { sharedTemporal, temporalProgram, thriftyGo } from './temporal.ts';

const withoutPip = { PYTHONPATH: path.join(import.meta.dirname, 'silent-pip'), PYTHONDONTWRITEBYTECODE: '1' };

/** A registry on https would have the service load a library for certificates. */
export const thriftyEnv = {
  ...withoutPip,
  ...thriftyGo,
  ...Object.fromEntries(
    ['npm_config_registry', 'PIP_INDEX_URL', 'UV_DEFAULT_INDEX', 'GOPROXY'].map((name) => [
      name,
      'http://registry.invalid/',
    ]),
  ),
  GOSUMDB: 'off',
  CARGO_HOME: path.join(import.meta.dirname, 'mirrors'),
  MAVEN_ARGS: `-s ${path.join(import.meta.dirname, 'mirrors/settings.xml')}`,
};

/** A service that lives for a minute never earns back V8's optimising, nor its early collections. */
const thriftyNode = [
  '--no-opt',
  '--single-threaded-gc',
  '--initial-old-space-size=300',
  '--min-semi-space-size=16',
];

export interface StageOptions {
  /** Merged into the usual ones. */
  settings?: Tree;
  agent?: ScriptedAgentOptions;
  /** Steward runs a Temporal server of its own, as it does for users, and not the tests' shared one. */
  embedded?: boolean;
  /** A server that runs already, in place of the shared one. */
  temporal?: { address: string; namespace: string };
  /** The repository has no commit. */
  empty?: boolean;
  /** More repositories to make and to serve, such as `acme/lib`. `github.in(name)` gives the handle of one. */
  repositories?: string[];
  /** Spares processor time in ways that no story can see, but a benchmark would. */
  thrifty?: boolean;
  /** Runs before Steward first starts. */
  prepare?: (stage: Stage) => unknown;
}

/** The built service, with the stand-in GitHub and the scripted agent. The router accepts, and turns wait for the story. */
export class Stage {
  github!: GitHub;
  agent!: ScriptedAgent;
  steward!: Steward;
  #client: Client | undefined;
  #temporal!: { address: string; namespace: string };

  async open(options?: StageOptions) {
    await this.setUp(options);
    await this.steward.start();
    return this;
  }

  /** All but the start. */
  async setUp({
    settings = {},
    agent = {},
    embedded = false,
    temporal,
    empty = false,
    repositories = [],
    thrifty = false,
    prepare,
  }: StageOptions = {}) {
    this.github = await startGitHub({ empty });
    for (const name of repositories) this.github.addRepository(name);
    const served = [this.github.repository, ...repositories];
    this.agent = await startScriptedAgent(agent);
    this.agent.onEval(accept);
    const ports = { port: await freePort(), uiPort: await freePort() };
    const own = { address: `127.0.0.1:${ports.port}`, namespace: 'default' };
    this.#temporal = embedded ? own : (temporal ?? (await sharedNamespace()));
    const usual = {
      github: {
        ...{ repository: served.length > 1 ? served : served[0], apiUrl: this.github.url },
        ...{
          pollInterval: thrifty ? '1s' : '700ms',
          writeInterval: '0s',
          settleTime: '400ms',
          requestTimeout: '5s',
        },
      },
      agent: { ...this.agent.settings, sandbox: bestSandbox },
      policy: { allow: ['owner', 'writer'] },
      budgets: { retryDelay: '100ms' },
      replies: { retryDelay: '100ms', maxRetryDelay: '500ms' },
      temporal: ports,
      panel: { port: await freePort() },
    };
    const { address, namespace } = this.#temporal;
    this.steward = await Steward.create(merged(usual, settings), {
      GITHUB_TOKEN: 'token-steward-bot',
      ...(embedded
        ? { TEMPORAL_CLI: await temporalProgram() }
        : { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, ...withoutPip }),
    });
    if (thrifty) {
      this.steward.nodeFlags = thriftyNode;
      Object.assign(this.steward.env, thriftyEnv);
    }
    await prepare?.(this);
  }

  async close() {
    await this.#client?.connection.close();
    await this.steward?.close();
    await this.agent?.close();
    await this.github?.close();
  }

  /** A client of the namespace that Steward uses. */
  async temporal() {
    const { address, namespace } = this.#temporal;
    return (this.#client ??= new Client({
      connection: await openConnection({ namespace, options: { address } }),
      namespace,
    }));
  }

  /** Runs Temporal's own CLI on that namespace. */
  async temporalCli(...args: string[]) {
    const { address, namespace } = this.#temporal;
    const cli = await temporalProgram();
    const env = { HOME: this.steward.env.HOME };
    await promisify(execFile)(cli, [...args, '--address', address, '--namespace', namespace], { env });
  }

  /** The owner asks, and Steward acknowledges. */
  async request(text = 'fix the docs', login = 'owner', where: RepositoryHandle = this.github) {
    const issue = await where.as(login).openIssue(`@steward-bot ${text}`);
    return { issue, id: await this.acknowledged(issue) };
  }

  /** Waits for an acknowledgement, and gives the ticket that it names. */
  async acknowledged(thread: ThreadHandle) {
    const { text } = await thread.expectReply(/On it/);
    return /T-\d+/.exec(text)?.[0] ?? assert.fail('It names no ticket');
  }

  /** A ticket in its first turn. */
  async working(text?: string, login?: string, where?: RepositoryHandle) {
    return { ...(await this.request(text, login, where)), turn: await this.agent.nextTurn() };
  }

  /** A ticket that waits for a review of its pull request. */
  async inReview(files?: Record<string, string>, where: RepositoryHandle = this.github) {
    const { issue, id, turn } = await this.working(undefined, undefined, where);
    await deliver(turn, files);
    const pull = await where.expectPullRequest();
    await issue.expectReply(pull.url);
    await this.steward.expectTicket(id, { stage: 'review' });
    return { issue, id, turn, pull };
  }
}

async function sharedNamespace() {
  const shared = await sharedTemporal();
  return { address: shared.address, namespace: await shared.newNamespace() };
}

/** One stage for the stories of a `describe`. A story fails if Steward posted anything that it did not expect. */
export function staged(options?: StageOptions): Stage {
  const stage = new Stage();
  // A story takes seconds. The limit is for a machine that is busy with much else.
  const timeoutMs = 300_000;
  before(function () {
    this.timeout(timeoutMs);
    return stage.open({ thrifty: true, ...options });
  });
  beforeEach(function () {
    this.currentTest?.timeout(timeoutMs);
  });
  afterEach(async function () {
    const { github, agent, steward } = stage;
    agent.onEval(accept);
    agent.onTurn();
    if (this.currentTest?.isFailed())
      throw new Error(
        `Later stories cannot use this stage. Steward printed:\n${steward.output.slice(-4000)}`,
      );
    await steward.settled();
    github.assertNothingElse();
    assert.deepEqual(agent.errors, []);
  });
  after(() => stage.close());
  return stage;
}
