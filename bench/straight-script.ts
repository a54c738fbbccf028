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
 * A request's work with nothing of Steward around it: no webhook, Temporal, ledger, sandbox, mirror or limits.
 * It makes the fewest calls that do the job, and never waits for an agent to exit.
 */
export class StraightScript {
  readonly #github: GitHub;
  readonly #model: ScriptedModel;
  readonly #dir: string;
  readonly #unconfined: Sandbox;
  readonly #leaving: Promise<unknown>[] = [];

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

  /** Gives the milliseconds from the mention to the result's reply. The router's prompt is a whole request. */
  async run(mention: string, prompts: { router: string; worker: string }): Promise<number> {
    const start = Date.now();
    const { number } = await this.#github.as('owner').openIssue(mention);
    const [issue, branch, repo] = [`issues/${number}`, `note-${number}`, join(this.#dir, `${number}`)];

    await this.#api('GET', issue);
    await this.#api('POST', `${issue}/reactions`, { content: 'eyes' });
    await this.#route(prompts.router);
    await this.#api('POST', `${issue}/comments`, { body: 'On it.' });
    await this.#git('clone', ...IDENTITY, this.#github.cloneUrl.replace('//', `//x:${TOKEN}@`), repo);
    await this.#work(repo, prompts.worker);
    await this.#git('-C', repo, 'push', 'origin', `HEAD:refs/heads/${branch}`);
    await this.#api('POST', 'pulls', { title: 'Add a note', head: branch, base: 'main' });
    await this.#api('POST', `${issue}/comments`, { body: 'Done.' });
    const elapsed = Date.now() - start;

    await Promise.all(this.#leaving);
    return elapsed;
  }

  async close(): Promise<void> {
    await this.#unconfined.close();
    await this.#github.close();
    await rm(this.#dir, { recursive: true, force: true });
  }

  async #route(body: string): Promise<void> {
    const answer = await fetch(`${this.#model.url}/chat/completions`, { method: 'POST', body });
    const text = await answer.text();
    if (!text.includes('"decide"')) throw new Error(`The model did not decide: ${text}`);
  }

  /** The agent starts in a new home, as each of Steward's does. */
  async #work(cwd: string, prompt: string): Promise<void> {
    const tools = await serveTools({
      tools: workerTools,
      redact: (text: string) => text,
      call: async () => ({ refused: false, text: 'Recorded.' }),
    });
    const [home, tmp, state] = ['home', 'tmp', 'agent'].map((name) => join(`${cwd}-agent`, name));
    const settings = { ...this.#model.settings, env: {}, hosts: [] };
    const place = { cwd, home, tmp, state, mayEdit: true, env: {}, hosts: [], readable: [], reaches: [] };
    const session = new AgentSession(await launchAgent(this.#unconfined, settings, place), () => undefined);
    await session.open({ tools: tools.address });
    await session.prompt(prompt);
    this.#leaving.push(session.kill().then(() => tools.close()));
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
