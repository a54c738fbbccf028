import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { BranchSpec } from '../domain/change.ts';
import type { Remote, RemoteUse } from '../platforms/forge.ts';
import { EmptyRepository, MissingBranch } from './errors.ts';
import type { Git, GitResult } from './git.ts';
import { operatorNetwork } from './operator-network.ts';
import { refusalIn } from './push-failure.ts';
import { commitId } from './repository.ts';

export const BRANCHES = 'refs/origin';
/** Holds the default branch's name, so that a restart needs no fetch to know it. */
const DEFAULT_BRANCH = 'default-branch';
const PINS = 'refs/pinned';
/** Not `refs/tags`, where a tag's name could be taken for one of the mirror's own refs. */
export const TAGS = 'refs/origin-tags';

/** The most recently changed first. */
export interface RemoteNames {
  readonly branches: readonly string[];
  readonly tags: readonly string[];
}

/** Where a ticket's branch and base stand on the remote. */
export interface Tips {
  readonly base: string;
  /** Absent until it is pushed, and always for a fork, whose branch name means nothing in this repository. */
  readonly branch?: string;
  readonly fork?: string;
}

export function published({ base, branch, fork }: Tips): string[] {
  return [base, branch, fork].filter((tip) => tip !== undefined);
}

/** The remote repository. Only this class holds its token. */
export class Origin {
  readonly #git: Git;
  readonly #remote: (use: RemoteUse) => Promise<Remote>;
  /** Fetches take turns, since they move the same refs. All other work is on commit ids, and needs no turn. */
  readonly #inTurn = pLimit(1);
  #nextFetch: Promise<Remote> | undefined;
  #branches: ReadonlyMap<string, string> | undefined;
  #isListed = false;
  #tags: ReadonlyMap<string, string> = new Map();
  #defaultBranch: string | undefined;
  #token = '';
  #network: { readonly url: string; readonly settings: Promise<Record<string, string>> } | undefined;

  constructor(git: Git, remote: (use: RemoteUse) => Promise<Remote>) {
    this.#git = git;
    this.#remote = remote;
  }

  /** The token used last. An App's changes while Steward runs, so no list made at the start has it. */
  get token(): string {
    return this.#token;
  }

  /** These three are as of the last fetch, with the most recently changed first. */
  get branches(): ReadonlyMap<string, string> {
    return this.#branches ?? new Map();
  }

  get tags(): ReadonlyMap<string, string> {
    return this.#tags;
  }

  get defaultBranch(): string | undefined {
    return this.#defaultBranch;
  }

  /** By a fetch that starts after this call. */
  async names(): Promise<RemoteNames> {
    await this.#fetchInTurn();
    return { branches: [...this.branches.keys()], tags: [...this.#tags.keys()] };
  }

  /** The tips by a fetch that starts after this call. Calls that wait together share that fetch. */
  async fetch(spec: BranchSpec): Promise<Tips> {
    const remote = await this.#fetchInTurn();
    const { fork } = spec;
    if (fork) await this.#inTurn(() => this.#pin(remote, fork));
    const tips = await this.lastSeen(spec);
    if (tips) return tips;
    throw this.#branches?.size ? new MissingBranch(spec.base, remote.url) : new EmptyRepository(remote.url);
  }

  /** As of the last fetch. Nothing if the mirror has not seen them yet. */
  async lastSeen(spec: BranchSpec): Promise<Tips | undefined> {
    const branches = this.#branches ?? (await this.#list()).branches;
    const base = branches.get(spec.base);
    if (!base) return undefined;
    if (!spec.fork) return { base, branch: branches.get(spec.branch) };
    const fork = await this.#git.find(pinnedRef(spec.fork.head));
    return fork ? { base, fork } : undefined;
  }

  /** As of the last fetch, also one before a restart. */
  async defaultTip(): Promise<string | undefined> {
    const name =
      this.#defaultBranch ?? (await readFile(join(this.#git.dir, DEFAULT_BRANCH), 'utf8').catch(() => ''));
    return name ? (await this.lastSeen({ base: name, branch: name }))?.base : undefined;
  }

  /** Moves the branch only if it is still at `expected`, or still absent. Gives the words of a refusal. */
  async push(
    branch: string,
    commit: string,
    expected: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const remote = await this.#remote('push');
    if (branch === remote.defaultBranch) return `Steward never pushes to the default branch, ${branch}.`;
    const ref = `refs/heads/${branch}`;
    const lease = `--force-with-lease=${ref}:${expected ?? ''}`;
    const args = ['push', '--porcelain', lease, remote.url, `${commit}:${ref}`];
    const result = await this.#call(remote, args, signal);
    if (result.code === 0) return undefined;
    const words = refusalIn(result, remote);
    if (words !== undefined) return words;
    throw this.#git.failure(args, { ...result, stderr: result.stdout + result.stderr });
  }

  /** For a commit that is on no branch yet. */
  async fetchCommit(id: string): Promise<void> {
    const remote = await this.#remote('fetch');
    await this.#fetch(remote, [remote.url, commitId(id)]);
  }

  /** The mirror is being removed, with all that this remembers of it. */
  reset(): void {
    this.#branches = undefined;
    this.#tags = new Map();
    this.#isListed = false;
    this.#network = undefined;
  }

  /** Lets go of the forks' heads that none of these branches is pinned to. */
  async keepPins(inUse: () => Promise<readonly BranchSpec[]>): Promise<void> {
    const pins = await this.#git.lines(['for-each-ref', '--format=%(refname)', PINS]);
    const kept = new Set((await inUse()).flatMap(({ fork }) => (fork ? [pinnedRef(fork.head)] : [])));
    const input = pins.flatMap((pin) => (kept.has(pin) ? [] : [`delete ${pin}\n`])).join('');
    if (input) await this.#git.run(['update-ref', '--stdin'], { input });
  }

  #fetchInTurn(): Promise<Remote> {
    return (this.#nextFetch ??= this.#inTurn(() => this.#fetchBranches()));
  }

  async #fetchBranches(): Promise<Remote> {
    this.#nextFetch = undefined;
    const remote = await this.#remote('fetch');
    const wasListed = this.#isListed;
    // A fetch that fails may have moved some refs, of which the next would say nothing.
    this.#isListed = false;
    const refspecs = [`+refs/heads/*:${BRANCHES}/*`, `+refs/tags/*:${TAGS}/*`];
    const moved = await this.#fetch(remote, ['--prune', remote.url, ...refspecs]);
    const { branches, tags } =
      moved || !wasListed ? await this.#list() : { branches: this.branches, tags: this.#tags };
    const isRenamed = branches.size > 0 && !branches.has(remote.defaultBranch);
    const name = (isRenamed ? await this.#headOf(remote) : undefined) ?? remote.defaultBranch;
    if (this.#defaultBranch !== name || !wasListed)
      await writeFile(join(this.#git.dir, DEFAULT_BRANCH), name);
    // Together, so that no reader looks for the old name among the new branches.
    this.#branches = branches;
    this.#tags = tags;
    this.#defaultBranch = name;
    this.#isListed = true;
    return remote;
  }

  /** During a rate limit the forge's name for the default branch is an old one, while git still answers. */
  async #headOf(remote: Remote): Promise<string | undefined> {
    const args = ['ls-remote', '--symref', remote.url, 'HEAD'];
    const result = await this.#call(remote, args);
    if (result.code !== 0) throw this.#git.failure(args, result);
    return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(result.stdout)?.[1];
  }

  async #list(): Promise<Record<keyof RemoteNames, Map<string, string>>> {
    const format = ['--format=%(objectname) %(refname)', '--sort=-creatordate'];
    const refs = (await this.#git.lines(['for-each-ref', ...format, BRANCHES, TAGS])).map((ref) =>
      ref.split(' '),
    );
    const under = (prefix: string): Map<string, string> =>
      new Map(
        refs.flatMap(([id = '', ref = '']) =>
          ref.startsWith(prefix) ? [[ref.slice(prefix.length), id]] : [],
        ),
      );
    return { branches: under(`${BRANCHES}/`), tags: under(`${TAGS}/`) };
  }

  async #pin(remote: Remote, { number, head }: NonNullable<BranchSpec['fork']>): Promise<void> {
    const pinned = pinnedRef(head);
    if (await this.#git.find(pinned)) return;
    await this.#fetch(remote, [remote.url, remote.pullRef(number)]);
    // The fork was force-pushed since the request. The forge still serves the old head by its id.
    if (!(await this.#git.find(head))) await this.#fetch(remote, [remote.url, head]);
    await this.#git.run(['update-ref', pinned, head]);
  }

  /** Says whether a ref may have moved: git names each that did. */
  async #fetch(remote: Remote, what: string[]): Promise<boolean> {
    const args = ['fetch', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', ...what];
    const result = await this.#call(remote, args);
    if (result.code !== 0) throw this.#git.failure(args, result);
    return result.stderr !== '';
  }

  #networkTo(url: string): Promise<Record<string, string>> {
    if (this.#network?.url !== url) {
      const settings = operatorNetwork(this.#git.dir, url);
      this.#network = { url, settings };
      settings.catch(() => (this.#network = undefined));
    }
    return this.#network.settings;
  }

  async #call(remote: Remote, args: string[], signal?: AbortSignal): Promise<GitResult> {
    const { url, token } = remote;
    this.#token = token;
    await this.#git.ready();
    const settings = {
      ...(await this.#networkTo(url)),
      ...loginSettings(remote),
      'http.lowSpeedLimit': '1',
      'http.lowSpeedTime': '120',
    };
    const { code, stdout, stderr } = await this.#git.attempt(args, { settings, signal });
    const redact = (text: string): string =>
      token ? text.replaceAll(basicLogin(remote), '[token]').replaceAll(token, '[token]') : text;
    return { code, stdout: redact(stdout), stderr: redact(stderr) };
  }
}

function pinnedRef(head: string): string {
  return `${PINS}/${commitId(head)}`;
}

const basicLogin = ({ username, token }: Remote): string =>
  Buffer.from(`${username}:${token}`).toString('base64');

/** Git would send the header on to wherever a redirect points, so it follows none. */
export function loginSettings(remote: Remote): Record<string, string> {
  return {
    'http.extraHeader': `Authorization: Basic ${basicLogin(remote)}`,
    'http.followRedirects': 'false',
  };
}
