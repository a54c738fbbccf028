import assert from 'node:assert/strict';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { stringify } from 'yaml';
import { activatePolicy } from '../../../../src/app/access/activate-policy.ts';
import { parseSettings } from '../../../../src/config/index.ts';
import type { ForgeAccount } from '../../../../src/platforms/forge-account.ts';
import type { EvalRequest } from '../../../../src/runner/router.ts';
import { eventually } from '../../../support/eventually.ts';
import {
  type GitHub,
  type RepositoryHandle,
  startGitHub,
  type ThreadHandle,
} from '../../../support/github/index.ts';
import { accept, deliver } from '../../../support/parts.ts';
import { StateReader } from '../../../support/state-reader.ts';
import { merged, type Tree } from '../../../support/steward.ts';
import { Rig } from '../rig.ts';
import { Stepper } from './stepper.ts';
import { PlayedEval, type PlayedTurn } from './turns.ts';

const usual = {
  github: { repository: 'acme/docs' },
  agent: { use: 'custom', command: ['unused'] },
  policy: { allow: ['owner', 'writer'] },
};

/**
 * The use cases in this process, with the real ledger, mirror and clones, and the stand-in GitHub. It has no Temporal,
 * sandbox or agent, so a story takes a fraction of its time on the built program. Steward acts only while the story
 * waits for it. The router accepts, and turns wait for the story.
 */
export class InProcessStage {
  github!: GitHub;
  steward!: StateReader;
  stepper!: Stepper;
  readonly evals: PlayedEval[] = [];
  readonly turns: PlayedTurn[] = [];
  #settings: Tree = usual;
  #connect: (() => Promise<ForgeAccount>) | undefined;
  #router: (turn: PlayedEval) => unknown = accept;
  /** The use case takes whatever a router throws for its failure, and would hide a failed assertion. */
  readonly #errors: unknown[] = [];

  async open({
    settings = {},
    empty = false,
    repositories = [],
  }: { settings?: Tree; empty?: boolean; repositories?: string[] } = {}) {
    const github = await startGitHub({ empty });
    for (const name of repositories) github.addRepository(name);
    return this.openOn(github, settings);
  }

  /** `connect` gives Steward's account on a forge other than the stand-in. */
  async openOn(forge: GitHub, settings: Tree, connect?: () => Promise<ForgeAccount>) {
    this.github = forge;
    this.#connect = connect;
    if (settings.gitea) this.#settings = { agent: usual.agent, policy: usual.policy };
    const dir = await mkdtemp(path.join(tmpdir(), 'steward-story-'));
    this.steward = new StateReader(dir, (check, waiting) => this.until(check, waiting));
    await mkdir(this.steward.stateDir);
    await this.#start(settings);
    return this;
  }

  async close() {
    await this.steward.close();
    await this.stepper?.close();
    await this.stepper?.rig.close();
    await rm(this.steward.dir, { recursive: true });
    await this.github.close();
    assert.deepEqual(this.#errors, []);
  }

  get operator() {
    return this.stepper.rig.operator;
  }

  get control() {
    return this.stepper.rig.control;
  }

  /** Keeps nothing but the state directory, as a crash does. */
  async restart(change: Tree = {}, meanwhile?: () => Promise<void>) {
    await this.stepper.close();
    await this.control.ledger.db.destroy();
    await meanwhile?.();
    await this.#start(change);
  }

  onEval(router: (turn: PlayedEval) => unknown) {
    this.#router = router;
  }

  /** As when the file is saved, with a change of `policy` and of `repositories`. */
  async changePolicy(policy: Tree, repositories?: Tree) {
    const settings = await this.#configure({ policy, ...(repositories && { repositories }) });
    return activatePolicy(this.stepper.rig.app, settings.policy);
  }

  /** Polls, and does all that is then owed, short of the workers' turns. */
  async settle() {
    await this.stepper.poll();
    await this.stepper.work();
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  /** For what one poll may not show: a thread with no sign of change is read only in its turn. */
  until: typeof eventually = (check, waiting) => eventually(() => this.settle().then(check), waiting);

  async expectReply(thread: ThreadHandle, pattern: RegExp | string) {
    const reply = await this.until(
      () =>
        thread.expectReply(pattern, { timeout: 0 }).catch((error: unknown) => {
          // A wrong reply is final, while a missing one may still come.
          if (error instanceof assert.AssertionError) return error;
          throw error;
        }),
      { what: 'a reply' },
    );
    if (reply instanceof Error) throw reply;
    return reply;
  }

  async expectPullRequest() {
    await this.settle();
    return this.github.expectPullRequest({ timeout: 0 });
  }

  async nextTurn() {
    const owed = () => this.stepper.owedTurn();
    const turn = await this.stepper.beginTurn(
      (await owed()) ?? (await this.until(owed, { what: "a worker's turn" })),
    );
    this.turns.push(turn);
    return turn;
  }

  async expectNoTurn() {
    await this.settle();
    assert.equal(await this.stepper.owedTurn(), undefined);
  }

  /** Someone asks, and Steward acknowledges. */
  async request(text = 'fix the docs', login = 'owner', where: RepositoryHandle = this.github) {
    const issue = await where.as(login).openIssue(`@steward-bot ${text}`);
    return { issue, id: await this.acknowledged(issue) };
  }

  /** Gives the ticket that the acknowledgement names. */
  async acknowledged(thread: ThreadHandle) {
    const { text } = await this.expectReply(thread, /On it/);
    return /T-\d+/.exec(text)?.[0] ?? assert.fail('It names no ticket');
  }

  /** A ticket in its first turn. */
  async working(text?: string, login?: string, where?: RepositoryHandle) {
    return { ...(await this.request(text, login, where)), turn: await this.nextTurn() };
  }

  /** A ticket that waits for a review of its pull request. */
  async inReview(files?: Record<string, string>) {
    const { issue, id, turn } = await this.working();
    await deliver(turn, files);
    const pull = await this.expectPullRequest();
    await issue.expectReply(pull.url);
    return { issue, id, turn, pull };
  }

  async #configure(change: Tree) {
    this.#settings = merged(this.#settings, change);
    const text = stringify(this.#settings);
    await writeFile(this.steward.file, text);
    return parseSettings(this.steward.file, text);
  }

  async #start(change: Tree) {
    const settings = await this.#configure(change);
    const router = { kind: 'agent', judge: (request, signal) => this.#judge(request, signal) };
    this.stepper = await Stepper.open(
      await new Rig(this.github).start({
        backup: settings.stateDir,
        settings,
        router,
        account: await this.#connect?.(),
      }),
    );
  }

  async #judge(request: EvalRequest, signal: AbortSignal) {
    const turn = new PlayedEval(request, signal);
    this.evals.push(turn);
    try {
      await this.#router(turn);
    } catch (error) {
      this.#errors.push(error);
    }
    if (!request.decided()) throw turn.failure;
    return {};
  }
}

/** Gives a way to open a stage for one story, which fails if Steward posted anything that it did not expect. */
export function inProcess(common: Tree = {}) {
  const opened: InProcessStage[] = [];
  afterEach(async function () {
    for (const stage of opened.splice(0)) {
      try {
        if (this.currentTest?.isFailed()) continue;
        await stage.stepper.work();
        stage.github.assertNothingElse();
      } finally {
        await stage.close();
      }
    }
  });
  return (settings: Tree = {}, options: { empty?: boolean; repositories?: string[] } = {}) => {
    const stage = new InProcessStage();
    opened.push(stage);
    return stage.open({ settings: merged(common, settings), ...options });
  };
}
