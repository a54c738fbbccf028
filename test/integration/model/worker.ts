import assert from 'node:assert/strict';
import type { ControlApi, TurnId } from '../../../src/runner/control-api.ts';
import { callWorkerTool } from '../../../src/runner/worker-tools.ts';
import type { Workspace } from '../../../src/runner/workspace/index.ts';
import { Checkout, never } from '../git/remote.ts';
import type { Chance } from './chance.ts';
import { contested } from './people.ts';

export interface WorkerOptions {
  id: string;
  api: ControlApi;
  workspace: Workspace;
  chance: Chance;
  /** The requests in the ticket's mandate and in these inputs. */
  requestsIn(inputs: readonly string[]): Promise<{ request: string; message: string }[]>;
}

/** Plays a ticket's agent, on its real clone. It does as its prompt says, and never looks at what people removed. */
export class Worker {
  readonly #options: WorkerOptions;
  readonly #clone: Checkout;
  readonly #known = new Set<string>();
  /** What its next summary must cover, with the file of each request that got a commit. */
  #owed: { request: string; file?: string }[] = [];
  #turn: { id: TurnId; inputs: readonly string[] } | undefined;
  #files = 0;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#clone = new Checkout(options.workspace.repo);
  }

  #fetch = (have, clone) => this.#options.api.fetchCommits(this.#options.id, have, clone);

  prepare() {
    const access = { env: {}, hosts: [], readable: [] };
    return this.#options.workspace.prepare({ fetch: this.#fetch, timeout: 60_000, access }, never);
  }

  isIn({ epoch }: TurnId) {
    return this.#turn?.id.epoch === epoch;
  }

  /** The first half of a turn, up to its last commit. Says what it did. */
  async work(id: TurnId, line: () => Promise<{ base: string; branch: string }>) {
    const { api, workspace, chance, requestsIn } = this.#options;
    const notice = (await workspace.sync(this.#fetch, never)) ?? '';
    const brief = await api.beginTurn(id);
    if (!brief) return ['is refused'];
    await api.sessionOpened(id, 'session');
    const prompt = `${notice}\n${brief.resume?.prompt ?? brief.prompt}`;
    const { base, branch } = await line();
    const did = [];

    const wasCutOff = this.#turn !== undefined;
    if (!wasCutOff && !/was not delivered|Nothing was pushed/.test(prompt)) this.#owed = [];
    this.#turn = { id, inputs: brief.inputs };
    if (this.#obeyReset(notice) || prompt.includes('you are now on a new branch')) did.push(this.#redo());
    if (prompt.includes(`has commits that yours lacks`) || chance.oneIn(2)) did.push(this.#merge(branch));
    if (/has a merge conflict/.test(prompt) || chance.oneIn(4)) did.push(this.#merge(base));

    for (const { request, message } of await requestsIn(brief.inputs)) {
      if (this.#known.has(request)) continue;
      this.#known.add(request);
      const how = chance.pick(
        request === 'R1' ? ['commit'] : ['commit', 'commit', 'commit', 'summary', 'reply'],
      );
      if (how === 'reply') await this.#call('reply', { text: `${request} is answered.`, message });
      else this.#owed.push({ request, file: how === 'commit' ? this.#commit() : undefined });
      did.push(`${request} by ${how}${how === 'commit' ? ` of ${this.#owed.at(-1).file}` : ''}`);
    }
    if (did.length === 0 && chance.oneIn(2)) did.push(`commits ${this.#commit()}`);
    return did.filter(Boolean);
  }

  /** The second half. Gives the inputs that the turn has read. */
  async report() {
    let answer = await this.#reportReady();
    if (answer.refused && this.#obeyReset(answer.text)) {
      this.#redo();
      answer = await this.#reportReady();
    }
    assert.ok(!answer.refused, answer.text);
    const { inputs } = this.#turn;
    this.#turn = undefined;
    return inputs;
  }

  #reportReady() {
    const lines = this.#owed.map(
      ({ request, file }) => `${request} is ${file ? `done in ${file}` : 'answered'}.`,
    );
    return this.#call('report', { state: 'ready', summary: lines.join('\n') || 'Looked.', title: 'Work' });
  }

  #call(tool: string, input: object) {
    const { api, workspace } = this.#options;
    return callWorkerTool({ turn: this.#turn.id, control: api, workspace }, { tool, input });
  }

  #commit() {
    const file = `work-${this.#options.id}-${++this.#files}.md`;
    const text = `${file}\n`;
    this.#clone.commit({ [file]: text, ...(this.#options.chance.oneIn(4) && { [contested]: text }) }, file);
    return file;
  }

  #obeyReset(text: string) {
    const [, onto] = /git reset --hard (\w+)/.exec(text) ?? [];
    return onto && this.#clone.git('reset', '--hard', onto);
  }

  #redo() {
    for (const owed of this.#owed) owed.file &&= this.#commit();
    return 'starts again';
  }

  #merge(branch: string) {
    const remote = `refs/remotes/origin/${branch}`;
    if (!this.#clone.git('for-each-ref', '--no-merged=HEAD', remote)) return '';
    this.#clone.git('merge', '--no-edit', '--strategy-option=ours', remote);
    return `merges ${branch}`;
  }
}
