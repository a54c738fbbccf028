import type { FileHandle } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { runProgram } from '../platforms/run-program.ts';

const TIME_LIMIT_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

/** All that git gets of the operator's environment: how to find programs, and the way to the remote. */
const INHERITED =
  /^(PATH|TMPDIR|(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|GIT_(PROXY_)?SSL_(CAINFO|CAPATH|CERT|KEY))$/i;

const SETTINGS = {
  'core.hooksPath': '/dev/null',
  'core.fsync': 'committed',
  'core.filesRefLockTimeout': '10000',
  'core.packedRefsTimeout': '10000',
  'gc.autoDetach': 'false',
  'maintenance.auto': 'false',
};

export interface GitCall {
  readonly input?: string | Readable;
  /** Passed in the environment, so they show in no process list and no file. */
  readonly settings?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** Takes the output as it comes, in place of keeping it. */
  readonly onOutput?: (chunk: Buffer) => void;
  /** Git writes its output straight to this file. */
  readonly output?: FileHandle;
}

export interface GitResult {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export function operatorVariables(names: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value && names.test(name) ? [[name, value]] : [],
    ),
  );
}

/** Runs git in the mirror, without the operator's git settings, with no prompt and a time limit. */
export class Git {
  readonly dir: string;
  /** Resolves once the repository exists. Every call of git waits for it. */
  readonly ready: () => Promise<void>;
  readonly #running = new Set<AbortController>();
  #closed = false;

  constructor(dir: string, ready = (): Promise<void> => Promise.resolve()) {
    this.dir = dir;
    this.ready = ready;
  }

  /** What it printed, without the last line break. */
  async run(args: readonly string[], call: GitCall = {}): Promise<string> {
    const result = await this.attempt(args, call);
    if (result.code !== 0) throw this.failure(args, result);
    return result.stdout.replace(/\n$/, '');
  }

  async lines(args: readonly string[], call: GitCall = {}): Promise<string[]> {
    return (await this.run(args, call)).split('\n').filter(Boolean);
  }

  /** The commit that a ref or an id names, if the mirror has it. */
  async find(name: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(['rev-parse', '--verify', '--quiet', `${name}^{commit}`]);
    return code === 0 ? stdout.trim() : undefined;
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.run(['rev-list', '-1', commit, `^${tip}`])) === '';
  }

  failure(args: readonly string[], { stderr }: GitResult): Error {
    return new Error(`\`git ${args[0]}\` failed in ${this.dir}: ${stderr.trim()}`);
  }

  /** Throws only when git could not run to its end. */
  async attempt(args: readonly string[], call: GitCall = {}): Promise<GitResult> {
    if (!this.#closed) await this.ready();
    if (this.#closed) throw new Error('The mirror is closed.');
    const failed = new AbortController();
    const signal = call.signal ? AbortSignal.any([failed.signal, call.signal]) : failed.signal;
    signal.throwIfAborted();
    this.#running.add(failed);
    const fail = (problem: string): void =>
      failed.abort(new Error(`\`git ${args[0]}\` ${problem} in ${this.dir}.`));
    const timer = setTimeout(fail, TIME_LIMIT_MS, 'ran out of time');

    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let size = 0;
    const keepIn = (chunks: Buffer[]) => (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) fail(`printed over ${MAX_OUTPUT_BYTES} bytes`);
      else chunks.push(chunk);
    };
    try {
      const code = await runProgram({
        argv: ['git', ...args],
        cwd: this.dir,
        env: this.#environment(call),
        input: call.input,
        stdout: call.output ?? call.onOutput ?? keepIn(stdout),
        stderr: keepIn(stderr),
        signal,
      });
      return { code, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
    } finally {
      this.#running.delete(failed);
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#closed = true;
    for (const call of this.#running) call.abort(new Error('The mirror is closed.'));
  }

  #environment(call: GitCall): Record<string, string> {
    const settings = Object.entries({ ...SETTINGS, ...call.settings });
    const numbered = settings.flatMap(([key, value], index): [string, string][] => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]);
    return {
      ...operatorVariables(INHERITED),
      LC_ALL: 'C',
      ...call.env,
      ...Object.fromEntries(numbered),
      GIT_CONFIG_COUNT: String(settings.length),
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_ALLOW_PROTOCOL: 'https:http:file',
      GIT_TERMINAL_PROMPT: '0',
      GIT_DIR: this.dir,
    };
  }
}
