import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describePassedLimit } from '../sandbox/limits/limits.ts';
import type { ProcessSpec, Sandbox } from '../sandbox/sandbox.ts';
import { historyDir } from './history.ts';

const TIME_LIMIT_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

/** The clone's own settings are the agent's. These outrank them. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'submodule.recurse=false',
  'protocol.allow=never',
  'gc.auto=0',
  'maintenance.auto=false',
].map((setting) => `-c ${setting}`);

const PRELUDE = `git() { command git ${SETTINGS.join(' ')} "$@"; }`;

/** Shell lines that share one sandbox, which costs far more to start than git does. The first to fail ends it. */
export interface Script {
  /** Completes "Could not ...". */
  readonly purpose: string;
  readonly steps: readonly string[];
  /** The steps see these as variables, so no name or message is ever read as shell. */
  readonly values?: Readonly<Record<string, string>>;
  readonly input?: Readable | undefined;
  /** What it sees beside the clone. */
  readonly mounts?: Pick<ProcessSpec, 'readable' | 'writable'>;
}

/** Runs git in one clone, always inside the sandbox, with no network, no prompt and a time limit. */
export class ConfinedGit {
  readonly #sandbox: Sandbox;
  readonly #dir: string;
  readonly #signal: AbortSignal | undefined;

  constructor(sandbox: Sandbox, dir: string, signal?: AbortSignal) {
    this.#sandbox = sandbox;
    this.#dir = dir;
    this.#signal = signal;
  }

  /** Gives what it printed. */
  run(script: Script): Promise<string> {
    return this.stream(script, readCapped);
  }

  async stream<T>(script: Script, read: (output: Readable) => Promise<T>): Promise<T> {
    const { purpose, steps, values, mounts, input = Readable.from([]) } = script;
    this.#signal?.throwIfAborted();
    const argv = ['/bin/sh', '-ec', [PRELUDE, ...steps].join('\n')];
    const dir = this.#dir;
    const env = {
      ...values,
      // Named outright: with `.git` gone, git would otherwise climb to a repository that holds the state directory.
      GIT_DIR: join(dir, '.git'),
      GIT_WORK_TREE: dir,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_TERMINAL_PROMPT: '0',
    };
    const place = {
      cwd: dir,
      writable: [dir, ...(mounts?.writable ?? [])],
      readable: [historyDir(dir), ...(mounts?.readable ?? [])],
      hosts: [],
      isHousekeeping: true,
    };
    const git = await this.#sandbox.spawn({ ...place, argv, env });

    const failed = new AbortController();
    const fail = (reason: unknown): void => {
      failed.abort(reason);
      void git.kill();
    };
    void git.overLimit.then((over) => fail(new Error(`Git in ${dir} was ${describePassedLimit(over)}.`)));
    const abort = (): void => fail(this.#signal?.reason);
    const timer = setTimeout(fail, TIME_LIMIT_MS, new Error(`Git ran out of time in ${dir}.`));
    if (this.#signal?.aborted) abort();
    this.#signal?.addEventListener('abort', abort);
    if (input.errored) fail(input.errored);
    input.on('error', fail).pipe(git.stdin);
    try {
      const reading = read(git.stdout).finally(() => git.stdout.resume());
      const [output, complaint, code] = await Promise.all([reading, readCapped(git.stderr), git.exited]);
      failed.signal.throwIfAborted();
      if (code !== 0) throw new Error(`Could not ${purpose} in ${dir}: ${complaint.trim()}`);
      return output;
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener('abort', abort);
      await git.kill();
    }
  }
}

async function readCapped(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) throw new Error(`Git printed over ${MAX_OUTPUT_BYTES} bytes in a clone.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
