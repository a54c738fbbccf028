import assert from 'node:assert/strict';
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { killServersOn } from '../../src/temporal/leftover.ts';
import { eventually } from './eventually.ts';
import { StateReader } from './state-reader.ts';

const builtProgram = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export type Tree = { [key: string]: unknown };

const isTree = (value: unknown): value is Tree =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Sections are merged, and all else is replaced. */
export function merged(base: Tree, change: Tree): Tree {
  const entries = Object.entries(change).map(([key, value]) => {
    const old = base[key];
    return [key, isTree(old) && isTree(value) ? merged(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

/** The built program in a scratch folder, with only the variables that it is given. */
export class Steward extends StateReader {
  readonly env: Record<string, string>;
  settings: Tree = {};
  /** All that the service has printed, over all its starts. */
  output = '';
  program = builtProgram;
  /** For Node, when it runs the service. */
  nodeFlags: readonly string[] = [];
  #process: ChildProcess | undefined;

  constructor(dir: string, env: Record<string, string>) {
    super(dir);
    this.env = { PATH: process.env.PATH ?? '', HOME: path.join(dir, 'home'), ...env };
  }

  static async create(settings: Tree, env: Record<string, string>) {
    const steward = new Steward(await realpath(await mkdtemp(path.join(tmpdir(), 'steward-'))), env);
    await mkdir(steward.env.HOME);
    await steward.configure(settings);
    return steward;
  }

  get pid() {
    return this.#process?.pid;
  }

  /** Merges into the settings and saves them. */
  async configure(change: Tree) {
    this.settings = merged(this.settings, change);
    await writeFile(this.file, stringify(this.settings));
  }

  async start(command: 'start' | 'runner' = 'start') {
    const child = spawn(process.execPath, [...this.nodeFlags, this.program, command], {
      cwd: this.dir,
      env: this.env,
    });
    this.#process = child;
    let printed = '';
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          this.output += text;
          printed += text;
          if (/^(Steward|Runner \S+) is ready/m.test(printed)) resolve();
        });
      }
      child.on('close', (code) =>
        reject(new Error(`Steward ended with ${code} before it was ready:\n${printed}`)),
      );
    });
  }

  /** Gives its exit status, which is null after SIGKILL. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const child = this.#process;
    this.#process = undefined;
    if (child && child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, 'exit');
    }
    return child?.exitCode;
  }

  override async close() {
    await this.stop();
    // A service that died leaves its embedded server behind.
    await killServersOn(path.join(this.stateDir, 'temporal.db'));
    await super.close();
    await rm(this.dir, { recursive: true, force: true });
  }

  cli(...args: string[]): Promise<{ code: number | null; stdout: string; stderr: string }> {
    return new Promise((resolve) => {
      const options = { cwd: this.dir, env: this.env, maxBuffer: 2 ** 28 };
      const child = execFile(process.execPath, [this.program, ...args], options, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
    });
  }

  /** Runs a command that must succeed, and gives what it printed. */
  async run(...args: string[]) {
    const { code, stdout, stderr } = await this.cli(...args);
    assert.equal(code, 0, `steward ${args.join(' ')}: ${stderr}`);
    return stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.run(...args, '--json'));
  }

  /** Saves a change of the policy, and waits until it is in force. Gives its version. */
  async changePolicy(policy: Tree) {
    const db = await this.db();
    const newest = async () =>
      (await db.selectFrom('policies').select('version').orderBy('seq', 'desc').executeTakeFirstOrThrow())
        .version;
    const before = await newest();
    await this.configure({ policy });
    await eventually(async () => (await newest()) !== before, { what: 'a new policy version' });
    return newest();
  }
}
