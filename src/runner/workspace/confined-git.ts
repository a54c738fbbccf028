import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { Sandbox } from '../sandbox/sandbox.ts';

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
].flatMap((setting) => ['-c', setting]);

interface Ended<T> {
  readonly ok: boolean;
  readonly output: T;
  readonly complaint: string;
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

  /** What it printed, without the last line break. */
  async run(...args: string[]): Promise<string> {
    const output = await this.stream(args, readCapped);
    return output.replace(/\n$/, '');
  }

  /** What it printed, or nothing where git says no. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { ok, output } = await this.#execute(['git', ...SETTINGS, ...args], readCapped);
    return ok ? output.trimEnd() : undefined;
  }

  async stream<T>(args: string[], read: (output: Readable) => Promise<T>): Promise<T> {
    return this.#expect(`git ${args[0]}`, await this.#execute(['git', ...SETTINGS, ...args], read));
  }

  async shell(script: string, input?: Readable): Promise<void> {
    this.#expect(script, await this.#execute(['/bin/sh', '-c', script], readCapped, input));
  }

  #expect<T>(what: string, { ok, output, complaint }: Ended<T>): T {
    if (!ok) throw new Error(`\`${what}\` failed in ${this.#dir}: ${complaint.trim()}`);
    return output;
  }

  async #execute<T>(
    argv: string[],
    read: (output: Readable) => Promise<T>,
    input: Readable = Readable.from([]),
  ): Promise<Ended<T>> {
    this.#signal?.throwIfAborted();
    const dir = this.#dir;
    const env = {
      // Named outright: with `.git` gone, git would otherwise climb to a repository that holds the state directory.
      GIT_DIR: join(dir, '.git'),
      GIT_WORK_TREE: dir,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_TERMINAL_PROMPT: '0',
    };
    const git = await this.#sandbox.spawn({ argv, cwd: dir, env, writable: [dir], readable: [], hosts: [] });

    const failed = new AbortController();
    const fail = (reason: unknown): void => {
      failed.abort(reason);
      void git.kill();
    };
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
      return { ok: code === 0, output, complaint };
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
