import { existsSync, lstatSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { CommandResult } from '../../domain/turn.ts';
import type { Commits } from '../../git/transfer.ts';
import type { CloneAge } from '../control-api.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type CarryOver, describeCarryOver, type RemoteTips } from './carry-over.ts';
import { Clone, type SendCommit } from './clone.ts';
import { runCommand } from './command.ts';
import { ConfinedGit } from './confined-git.ts';
import { type Directories, directoriesIn, makeDirectories, removeTree, withScratch } from './directories.ts';
import { toFailFastScript } from './script.ts';
import type { Seed } from './seed.ts';

export type Fetch = (have: string[], clone: CloneAge) => Promise<Commits>;

/** What an operator's command may use beside its own directories. */
export interface CommandAccess {
  readonly env: Readonly<Record<string, string>>;
  readonly hosts: readonly string[];
  readonly registries?: readonly string[];
  readonly readable: readonly string[];
}

interface CommandLimits {
  /** Milliseconds, for each command. */
  readonly timeout: number;
  readonly access: CommandAccess;
}

export interface PrepareRequest extends CommandLimits {
  readonly fetch: Fetch;
  /** That of the clone's own repository. Without one, the whole history is fetched. */
  readonly seed?: Seed;
  readonly command?: string;
}

export interface CheckRequest extends CommandLimits {
  readonly commit: string;
  readonly bundle: Readable;
  readonly command: string;
  readonly prepare?: string;
}

const NOTHING_TO_RUN: CommandResult = { passed: true, output: '' };

/** One ticket's or Eval's directory. Once `repo`, `home` and `tmp` are the agent's, the host reads nothing there. */
export class Workspace implements Directories {
  readonly repo: string;
  readonly home: string;
  readonly tmp: string;
  readonly #root: string;
  readonly #sandbox: Sandbox;
  /** Written last, so that it vouches for the whole clone. It names the branch that the work is on. */
  readonly #marker: string;
  /** As of the last catching up, which comes before every turn. */
  #upstream: RemoteTips | undefined;

  constructor({ root, sandbox }: { root: string; sandbox: Sandbox }) {
    this.#root = resolve(root);
    this.#sandbox = sandbox;
    this.#marker = join(this.#root, 'prepared');
    ({ repo: this.repo, home: this.home, tmp: this.tmp } = directoriesIn(this.#root));
  }

  isPrepared(): Promise<boolean> {
    const hasClone = lstatSync(join(this.repo, '.git'), { throwIfNoEntry: false })?.isDirectory() ?? false;
    return Promise.resolve(hasClone && existsSync(this.#marker));
  }

  /** Only catches up if it finished before. Otherwise it rebuilds all but `home`, where the session lives. */
  async prepare(preparation: PrepareRequest, signal: AbortSignal): Promise<CommandResult> {
    const { fetch, command } = preparation;
    if (await this.isPrepared()) {
      // The ticket may be back from another runner, with a commit that it handed in there.
      await this.#catchUp(fetch, signal);
      return NOTHING_TO_RUN;
    }
    const commits = await this.checkOut(preparation, signal);
    // A home of its own: the agent's may hold a login.
    const result = command
      ? await this.#withScratch((scratch) =>
          this.#run(command, { ...scratch, repo: this.repo }, preparation, signal),
        )
      : NOTHING_TO_RUN;
    if (result.passed && command) await this.#clone(signal).disregardChanges();
    if (result.passed) await this.#mark(commits.line.branch);
    return result;
  }

  /** Replaces the clone with a fresh one. This is all that a router needs. */
  async checkOut(
    { fetch, seed }: Pick<PrepareRequest, 'fetch' | 'seed'>,
    signal: AbortSignal,
  ): Promise<Commits> {
    await this.#removeClone();
    await makeDirectories(this);
    const have = (await seed?.plant(this.repo)) ?? [];
    const commits = await fetch(have, 'new');
    await withBundle(commits.bundle, () => this.#clone(signal).create(commits));
    if (have.length === 0) await seed?.renew(this.repo, commits);
    return commits;
  }

  /**
   * Before each turn: brings in the remote's base and branch, and follows the work to a new branch or a rewritten one.
   * Gives what the worker must be told of that, if anything.
   */
  async sync(fetch: Fetch, signal: AbortSignal): Promise<string | undefined> {
    const carried = await this.#clone(signal).carryOver(await this.#catchUp(fetch, signal));
    return carried && describeCarryOver(carried);
  }

  /** Before a hand-in, since the worker may have merged removed commits back. */
  async carryOver(): Promise<CarryOver | undefined> {
    return this.#upstream && this.#clone().carryOver(this.#upstream);
  }

  uncommitted(): Promise<string[]> {
    return this.#clone().uncommitted();
  }

  /** Files that git overlooks because of `prepare`, and that the worker has changed or added. Each is given once. */
  changedLeftovers(): Promise<string[]> {
    return this.#clone().changedLeftovers();
  }

  /** Hands in HEAD, moves the clone to the sealed commit, and returns that. */
  handIn(send: SendCommit): Promise<string> {
    return this.#clone().handIn(send);
  }

  /** Runs on a clean checkout, so nothing that the worker left uncommitted or ignored can make it pass. */
  check(check: CheckRequest, signal: AbortSignal): Promise<CommandResult> {
    return withBundle(check.bundle, () =>
      this.#withScratch(async (scratch) => {
        await this.#clone(signal, scratch.repo).createDetached(check.commit, check.bundle);
        const prepared = check.prepare
          ? await this.#run(check.prepare, scratch, check, signal)
          : NOTHING_TO_RUN;
        if (prepared.passed) return this.#run(check.command, scratch, check, signal);
        return {
          passed: false,
          output: `${prepared.output}\n[\`prepare\` failed, so \`check\` did not run]`,
        };
      }),
    );
  }

  /** Removes the clone if the remote has all that is in it. The session stays, and `prepare` makes a new one. */
  async evict(fetch: Fetch, signal: AbortSignal): Promise<void> {
    if (!(await this.isPrepared())) return;
    const upstream = await this.#catchUp(fetch, signal);
    if (!(await this.#clone(signal).isFullyPushed(upstream))) return;
    // A new clone would start at an unpushed commit that the worker handed in, even if it has discarded that since.
    const tips = Object.values(upstream.branches).concat(upstream.line.fork?.head ?? []);
    const { start, branches, bundle } = await fetch(tips, 'new');
    bundle?.on('error', () => undefined).destroy();
    if ([...tips, ...Object.values(branches)].includes(start)) await this.#removeClone();
  }

  async remove(): Promise<void> {
    await rm(this.#marker, { force: true });
    await removeTree(this.#sandbox, this.#root);
  }

  async #catchUp(fetch: Fetch, signal: AbortSignal): Promise<RemoteTips> {
    const clone = this.#clone(signal);
    await makeDirectories(this);
    const previous = await readFile(this.#marker, 'utf8');
    const commits = await fetch(await clone.reopen(), 'standing');
    await withBundle(commits.bundle, () => clone.receive(commits, previous));
    const { line, branches, removed } = commits;
    if (line.branch !== previous) await this.#mark(line.branch);
    return (this.#upstream = { line, branches, removed });
  }

  async #removeClone(): Promise<void> {
    await rm(this.#marker, { force: true });
    await removeTree(this.#sandbox, this.repo);
    await removeTree(this.#sandbox, this.tmp);
  }

  #clone(signal?: AbortSignal, dir = this.repo): Clone {
    return new Clone(new ConfinedGit(this.#sandbox, dir, signal));
  }

  #withScratch<T>(use: (scratch: Directories) => Promise<T>): Promise<T> {
    return withScratch(this.#sandbox, join(this.#root, 'scratch'), use);
  }

  async #run(
    command: string,
    dirs: Directories,
    limits: CommandLimits,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const { repo, home, tmp } = dirs;
    const { timeout, access } = limits;
    const env = { ...access.env, HOME: home, TMPDIR: tmp, GIT_TERMINAL_PROMPT: '0' };
    const script = await toFailFastScript(command);
    const spec = { ...access, command: script, timeout, env, cwd: repo, writable: [repo, home, tmp] };
    return runCommand(this.#sandbox, spec, signal);
  }

  async #mark(branch: string): Promise<void> {
    await writeFile(`${this.#marker}.new`, branch);
    await rename(`${this.#marker}.new`, this.#marker);
  }
}

/** A bundle holds a file or a connection open, also when the work fails before reading it. */
async function withBundle<T>(bundle: Readable | undefined, work: () => Promise<T>): Promise<T> {
  // Whoever reads it finds an early failure in `errored`. Unheard, that failure would end the process.
  bundle?.on('error', () => undefined);
  try {
    return await work();
  } finally {
    bundle?.destroy();
  }
}
