// What a story plays in place of an agent. The helpers in support/parts.ts take these as they take a scripted turn.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import type { ShownPictures } from '../../../../src/domain/picture.ts';
import type { TurnResult } from '../../../../src/domain/turn.ts';
import type { ControlApi, TurnId } from '../../../../src/runner/control-api.ts';
import type { EvalRequest } from '../../../../src/runner/router.ts';
import { callWorkerTool } from '../../../../src/runner/worker-tools.ts';
import type { Workspace } from '../../../../src/runner/workspace/index.ts';
import { gitEnvironment } from '../../../support/github/state/git.ts';
import { never } from '../../git/remote.ts';

export const commandLimits = { timeout: 60_000, access: { env: {}, hosts: [], readable: [] } };

export class PlayedEval {
  readonly request: EvalRequest;
  readonly prompt: string;
  /** Aborts when the Eval's time is up. */
  readonly signal: AbortSignal;
  /** What the router throws if it ends with no decision. */
  failure = new Error('It did not decide.');

  constructor(request: EvalRequest, signal: AbortSignal) {
    this.request = request;
    this.prompt = `${request.prompt.instructions}\n\n${request.prompt.question}`;
    this.signal = signal;
  }

  call(tool: string, input: object = {}) {
    return this.request.callTool({ tool, input });
  }

  end() {}
}

export class PlayedTurn {
  readonly id: TurnId;
  prompt = '';
  session = '';
  /** What the runner would add to the prompt. */
  notice: string | undefined;
  /** What an agent that takes images would be shown with the prompt. */
  pictures: ShownPictures | undefined;
  /** The prompt that a new session would have got. */
  freshPrompt = '';
  /** Set once it has ended. */
  result: TurnResult | undefined;
  readonly #api: ControlApi;
  readonly #workspace: Workspace;
  readonly #read: string[] = [];

  constructor(id: TurnId, api: ControlApi, workspace: Workspace) {
    this.id = id;
    this.#api = api;
    this.#workspace = workspace;
  }

  /** Gives nothing if control refuses the turn. */
  static async begin(id: TurnId, api: ControlApi, workspace: Workspace) {
    const turn = new PlayedTurn(id, api, workspace);
    if (await workspace.isPrepared()) turn.notice = await workspace.sync(turn.#fetch, never);
    const brief = await api.beginTurn(id);
    if (!brief) return undefined;
    turn.prompt = (brief.resume ?? brief).prompt;
    const { pictures = [] } = brief.resume ?? brief;
    if (pictures.length > 0) turn.pictures = await api.fetchPictures(id.ticket, pictures, true);
    turn.freshPrompt = brief.prompt;
    turn.session = brief.resume?.session ?? `${id.ticket}/${id.epoch}`;
    turn.#read.push(...brief.inputs);
    if (!brief.resume) await api.sessionOpened(id, turn.session);
    return turn;
  }

  async sh(command: string) {
    await this.#clone();
    const options = { cwd: this.#workspace.repo, env: gitEnvironment, encoding: 'utf8' } as const;
    const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1\n${command}`], options);
    return { code: status, output: stdout };
  }

  async call(tool: string, input: { state?: string } = {}) {
    if (input.state === 'ready') await this.#clone();
    const context = { turn: this.id, control: this.#api, workspace: this.#workspace };
    // As the tool server does.
    return callWorkerTool(context, { tool, input }).catch(({ message }) => ({
      refused: true,
      text: message,
    }));
  }

  /** Reads the messages that wait to be steered into it. */
  async steered() {
    const { prompt, inputs } = (await this.#api.steering(this.id)) ?? assert.fail('No message waits');
    this.#read.push(...inputs);
    return prompt;
  }

  end() {
    this.result = { ending: { kind: 'finished' }, read: this.#read };
  }

  #fetch = (have, clone) => this.#api.fetchCommits(this.id.ticket, have, clone);

  async #clone() {
    if (await this.#workspace.isPrepared()) return;
    await this.#workspace.prepare({ fetch: this.#fetch, ...commandLimits }, never);
  }
}
