import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { launchAgent } from '../src/runner/agent/launch.ts';
import { AgentSession } from '../src/runner/agent/session.ts';
import { openSandbox } from '../src/runner/sandbox/index.ts';
import { workerTools } from '../src/runner/tool-schemas.ts';
import { serveTools } from '../src/runner/tool-server.ts';
import type { Sandbox } from '../src/runner/sandbox/index.ts';
import { type GitHub, startGitHub } from '../test/support/github/index.ts';
import type { ScriptedModel } from '../test/support/model/index.ts';

const TOKEN = 'token-steward-bot';
const IDENTITY = ['-c', 'user.name=steward-bot', '-c', 'user.email=steward-bot@example.com'];

/**
 * What a person would script: clone, run the agent once, push, and open the pull request. It has no router, webhook,
 * Temporal, ledger, gateway, sandbox, mirror or limits.
 * It makes the fewest calls that do the job, and never waits for an agent to exit.
 */
export class StraightScript {
  readonly #github: GitHub;
  readonly #model: ScriptedModel;
  readonly #dir: string;
  readonly #unconfined: Sandbox;
  readonly #leaving: Promise<unknown>[] = [];
  #last: { readonly repo: string; readonly session: string } | undefined;

  private constructor(github: GitHub, model: ScriptedModel, dir: string, unconfined: Sandbox) {
    this.#github = github;
    this.#model = model;
    this.#dir = dir;
    this.#unconfined = unconfined;
  }

  static async open(model: ScriptedModel): Promise<StraightScript> {
    const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-bench-')));
    const unconfined = await openSandbox({ kind: 'none', dir, hidden: [], mounts: [] });
    return new StraightScript(await startGitHub(), model, dir, unconfined);
  }

  /** Gives the milliseconds from the mention to the pull request. */
  async run(mention: string, prompt: string): Promise<number> {
    const start = Date.now();
    const { number } = await this.#github.as('owner').openIssue(mention);
    const [branch, repo] = [`note-${number}`, join(this.#dir, `${number}`)];

    await this.#git('clone', ...IDENTITY, this.#github.cloneUrl.replace('//', `//x:${TOKEN}@`), repo);
    this.#last = { repo, session: await this.#work(repo, prompt) };
    await this.#git('-C', repo, 'push', 'origin', `HEAD:refs/heads/${branch}`);
    await this.#api('POST', 'pulls', { title: 'Add a note', head: branch, base: 'main' });
    const elapsed = Date.now() - start;

    await Promise.all(this.#leaving);
    return elapsed;
  }

  /** Starts the agent again, in the session of the last run. */
  async resume(prompt: string): Promise<void> {
    const { repo, session } = this.#last ?? assert.fail('It has not run');
    assert.equal(await this.#work(repo, prompt, session), session);
    await Promise.all(this.#leaving);
  }

  async close(): Promise<void> {
    await this.#unconfined.close();
    await this.#github.close();
    await rm(this.#dir, { recursive: true, force: true });
  }

  /** The agent keeps its caches and its database from run to run, as a person's would. Gives its session. */
  async #work(cwd: string, prompt: string, resume?: string): Promise<string> {
    const tools = await serveTools({
      tools: workerTools,
      redact: (text: string) => text,
      call: async () => ({ refused: false, text: 'Recorded.' }),
    });
    const [home, tmp, state] = ['home', 'tmp', 'agent'].map((name) => join(this.#dir, name));
    const settings = { ...this.#model.settings, env: { XDG_CACHE_HOME: join(home, '.cache') }, hosts: [] };
    const place = { cwd, home, tmp, state, mayEdit: true, env: {}, hosts: [], readable: [], reaches: [] };
    const session = new AgentSession(await launchAgent(this.#unconfined, settings, place), () => undefined);
    const opened = await session.open({ tools: tools.address, resume });
    await session.prompt(prompt);
    this.#leaving.push(session.kill().then(() => tools.close()));
    return opened;
  }

  async #api(method: string, path: string, body?: object): Promise<void> {
    const url = `${this.#github.url}/repos/${this.#github.repository}/${path}`;
    const headers = { authorization: `Bearer ${TOKEN}` };
    const answer = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${path} gave ${answer.status}: ${text}`);
  }

  async #git(...args: string[]): Promise<void> {
    await promisify(execFile)('git', args, { env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' } });
  }
}
