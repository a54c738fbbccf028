import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { CommandResult } from '../../domain/turn.ts';
import type { Commits } from '../../git/transfer.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Build, type BuildTerms, NOTHING_TO_RUN } from './build.ts';
import { type CarryOver, describeCarryOver, type RemoteTips } from './carry-over.ts';
import { Clone, type SendCommit } from './clone.ts';
import { ConfinedGit } from './confined-git.ts';
import {
  type Directories,
  directoriesIn,
  isEmpty,
  makeDirectories,
  removeTree,
  withScratch,
} from './directories.ts';
import { type CloneSource, type Fetch, isDefaultBranchAlone, makeClone, withBundle } from './fresh-clone.ts';
import { attachHistory, historyDir, removeHistory, shareHistory, tipsInHistory } from './history.ts';
import { moveHome, removeDownloads } from './home.ts';
import { hasLeftovers } from './leftovers.ts';
import { handInLfs, type SendLfs } from './lfs.ts';
import { fillLinkedContent, hasSubmodules, type LinkedSource, usesLfs, withCause } from './linked-content.ts';

export type { CommandAccess } from './access.ts';
export type { Fetch };

export interface PrepareTerms extends BuildTerms {
  readonly command?: string | undefined;
}

export interface PrepareRequest extends PrepareTerms, CloneSource {
  /** The terms as they are after the fetch, which may have brought a new `.steward.yaml`. */
  readonly latestTerms?: () => Promise<PrepareTerms>;
}

export interface CheckRequest extends BuildTerms {
  readonly commit: string;
  /** It may leave out the history of `sharedTips()`. */
  readonly bundle: Readable;
  readonly command: string;
  readonly prepare?: string | undefined;
}

const PREPARE_COMMAND = 'prepared-by';
/** Marks a directory that was made for a warm agent, and in which no ticket has worked. */
const RESERVED = 'reserved';

/** Removes those that a killed service left in `dir`. */
export async function removeReserved(sandbox: Sandbox, dir: string): Promise<void> {
  for (const name of await readdir(dir))
    await new Workspace({ root: join(dir, name), sandbox }).removeIfReserved();
}

/** One ticket's or Eval's directory. Once `repo`, `home` and `tmp` are the agent's, the host reads nothing there. */
export class Workspace implements Directories {
  readonly repo: string;
  readonly home: string;
  readonly tmp: string;
  readonly #root: string;
  readonly #sandbox: Sandbox;
  /** Without it, as for a router, LFS files stay pointers and submodules stay empty. */
  readonly #linked: LinkedSource | undefined;
  /** Written last, so that it vouches for the whole clone. It names the branch that the work is on. */
  readonly #marker: string;
  /** As of the last catching up, which comes before every turn. */
  #upstream: RemoteTips | undefined;

  constructor({ root, sandbox, linked }: { root: string; sandbox: Sandbox; linked?: LinkedSource }) {
    this.#linked = linked;
    this.#root = resolve(root);
    this.#sandbox = sandbox;
    this.#marker = join(this.#root, 'prepared');
    ({ repo: this.repo, home: this.home, tmp: this.tmp } = directoriesIn(this.#root));
  }

  isPrepared(): Promise<boolean> {
    const hasClone = lstatSync(join(this.repo, '.git'), { throwIfNoEntry: false })?.isDirectory() ?? false;
    return Promise.resolve(hasClone && existsSync(this.#marker));
  }

  isUnused(): boolean {
    return !existsSync(this.#root) || existsSync(join(this.#root, RESERVED));
  }

  /** Makes the directories that a worker's sandbox mounts. The first `prepare` fills them where they are. */
  async reserve(): Promise<void> {
    await mkdir(this.#root, { recursive: true, mode: 0o700 });
    await writeFile(join(this.#root, RESERVED), '');
    await makeDirectories(this);
    await mkdir(historyDir(this.repo), { recursive: true, mode: 0o700 });
  }

  /** From here on the directory is its ticket's. */
  async claim(): Promise<void> {
    await rm(join(this.#root, RESERVED), { force: true });
  }

  async removeIfReserved(): Promise<void> {
    if (existsSync(join(this.#root, RESERVED))) await this.remove();
  }

  /** They change when one of those is replaced, which a sandbox that has it mounted would not see. */
  inodes(): number[] {
    const mounted = [this.repo, this.home, this.tmp, historyDir(this.repo)];
    return mounted.map((dir) => lstatSync(dir, { throwIfNoEntry: false })?.ino ?? 0);
  }

  /** Only catches up if it finished before. Otherwise it rebuilds all but `home`, where the session lives. */
  async prepare(preparation: PrepareRequest, signal: AbortSignal): Promise<CommandResult> {
    const { fetch, latestTerms } = preparation;
    if (await this.isPrepared()) {
      // The ticket may be back from another runner, with a commit that it handed in there.
      await this.#catchUp(fetch, signal);
      return NOTHING_TO_RUN;
    }
    const commits = await this.checkOut(preparation, signal);
    const { command, ...terms } = (await latestTerms?.()) ?? preparation;
    const unfilled = await this.#fill(this.repo, signal);
    // A home of its own until it is done: the agent's may hold a login.
    const result = await this.#withScratch(async (scratch) => {
      const build = new Build(this.#sandbox, { ...scratch, repo: this.repo }, terms, signal);
      const built = await build.prepare(command, isDefaultBranchAlone(commits));
      if (built.passed) await moveHome(this.#git(signal), scratch.home, this.home);
      return built;
    });
    if (!result.passed) return withCause(result, unfilled);
    if (command) await this.#clone(signal).disregardChanges();
    await writeFile(join(this.#root, PREPARE_COMMAND), command ?? '');
    await this.#mark(commits.line.branch);
    return result;
  }

  /** The command that readied this clone, which may not be today's. */
  preparedBy(): Promise<string> {
    return readFile(join(this.#root, PREPARE_COMMAND), 'utf8').catch(() => '');
  }

  /** Replaces the clone with a fresh one. This is all that a router needs. */
  async checkOut(source: CloneSource, signal: AbortSignal): Promise<Commits> {
    await this.#removeClone();
    await makeDirectories(this);
    const commits = await makeClone(this.#git(signal), this.repo, source);
    return commits ?? this.checkOut(source, signal);
  }

  /** The commits whose history a check's checkout has without being sent it. No agent can have changed that. */
  sharedTips(): Promise<string[]> {
    return tipsInHistory(this.repo);
  }

  /**
   * Before each turn: brings in the remote's base and branch, and follows the work to a new branch or a rewritten one.
   * Gives what the worker must be told of that, if anything.
   */
  async sync(fetch: Fetch, signal: AbortSignal): Promise<string | undefined> {
    const upstream = await this.#catchUp(fetch, signal);
    const carried = await this.#clone(signal).carryOver(upstream);
    const unfilled = await this.#fill(this.repo, signal, upstream.branches[upstream.line.base]);
    return [carried && describeCarryOver(carried), unfilled].filter(Boolean).join('\n\n') || undefined;
  }

  /** Before a hand-in, since the worker may have merged removed commits back. */
  async carryOver(): Promise<CarryOver | undefined> {
    return this.#upstream && this.#clone().carryOver(this.#upstream);
  }

  async uncommitted(): Promise<string[]> {
    const paths = await this.#clone().uncommitted();
    if (paths.length === 0 || !hasSubmodules(this.repo)) return paths;
    // A submodule looks changed while it lags behind the commit that the worker has merged or chosen for it.
    await this.#fill(this.repo);
    return this.#clone().uncommitted();
  }

  async handInLfs(send: SendLfs): Promise<void> {
    if (usesLfs(this.repo)) await handInLfs(this.#git(), send);
  }

  /** Files that git overlooks because of `prepare`, and that the worker has changed or added. Each is given once. */
  async changedLeftovers(): Promise<string[]> {
    return hasLeftovers(this.repo) ? this.#clone().changedLeftovers() : [];
  }

  /** Hands in HEAD, moves the clone to the sealed commit, and returns that. */
  handIn(send: SendCommit): Promise<string> {
    return this.#clone().handIn(send);
  }

  /** Runs on a clean checkout, so nothing that the worker left uncommitted or ignored can make it pass. */
  check(check: CheckRequest, signal: AbortSignal): Promise<CommandResult> {
    return withBundle(check.bundle, () =>
      this.#withScratch(async (scratch) => {
        await attachHistory(scratch.repo);
        if (existsSync(historyDir(this.repo)))
          await shareHistory(historyDir(this.repo), historyDir(scratch.repo));
        await this.#clone(signal, scratch.repo).createDetached(check.commit, check.bundle);
        const unfilled = await this.#fill(scratch.repo, signal);
        const build = new Build(this.#sandbox, scratch, check, signal);
        return withCause(await build.check(check.prepare, check.command), unfilled);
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
    if (![...tips, ...Object.values(branches)].includes(start)) return;
    await rm(this.#marker);
    await removeDownloads(this.#git(signal), this.home);
    await this.#removeClone();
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

  async #fill(repo: string, signal?: AbortSignal, base?: string): Promise<string> {
    const unfilled =
      this.#linked && (await fillLinkedContent(this.#git(signal, repo), { repo, base }, this.#linked));
    signal?.throwIfAborted();
    return unfilled ?? '';
  }

  async #removeClone(): Promise<void> {
    await rm(this.#marker, { force: true });
    const areEmpty = await Promise.all([this.repo, this.tmp, historyDir(this.repo)].map(isEmpty));
    if (areEmpty.every(Boolean)) return;
    await removeHistory(this.repo);
    await removeTree(this.#sandbox, this.repo);
    await removeTree(this.#sandbox, this.tmp);
  }

  #clone(signal?: AbortSignal, dir = this.repo): Clone {
    return new Clone(this.#git(signal, dir));
  }

  #git(signal?: AbortSignal, dir = this.repo): ConfinedGit {
    return new ConfinedGit(this.#sandbox, dir, signal);
  }

  #withScratch<T>(use: (scratch: Directories) => Promise<T>): Promise<T> {
    return withScratch(this.#sandbox, join(this.#root, 'scratch'), use);
  }

  async #mark(branch: string): Promise<void> {
    await writeFile(`${this.#marker}.new`, branch);
    await rename(`${this.#marker}.new`, this.#marker);
  }
}
