import { createHash } from 'node:crypto';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { type Gitlink, submoduleLimits } from '../domain/linked-content.ts';
import type { Remote, RemoteUse } from '../platforms/forge.ts';
import { createBundle } from './bundles.ts';
import type { Git } from './git.ts';
import { operatorNetwork } from './operator-network.ts';
import { commitId, openRepository } from './repository.ts';
import { type AddressRules, submoduleSource, type SubmoduleSource } from './submodule-address.ts';
import type { SubmoduleContent } from './transfer.ts';
import { markUsed, removeUnused } from './unused.ts';

const TIME_LIMIT_MS = 4 * 60_000;
const unfetched = 'it cannot be fetched without signing in, or its address lacks that commit';

/** The submodules that `.gitmodules` declares at a commit: each one's address by its path. */
export async function declaredSubmodules(git: Git, commit: string): Promise<Map<string, string | undefined>> {
  const source = ['--no-includes', '--blob', `${commit}:.gitmodules`];
  const { stdout } = await git.attempt([
    'config',
    '-z',
    ...source,
    '--get-regexp',
    '^submodule\\..*\\.(path|url)$',
  ]);
  const values = new Map(
    stdout
      .split('\0')
      .map((entry) => [entry.slice(0, entry.indexOf('\n')), entry.slice(entry.indexOf('\n') + 1)]),
  );
  return new Map(
    [...values].flatMap(([key, path]) =>
      key.endsWith('.path') ? [[path, values.get(key.replace(/path$/, 'url'))]] : [],
    ),
  );
}

async function pointsTo(git: Git, parent: string, { path, commit }: Gitlink): Promise<boolean> {
  const { stdout } = await git.attempt(['rev-parse', '--verify', '--quiet', `${parent}:${path}`]);
  return stdout.trim() === commit;
}

/** Single commits of one repository's submodules, beside its mirror. Each address has a repository of its own. */
export class Submodules {
  readonly #git: Git;
  readonly #dir: string;
  readonly #remote: (use: RemoteUse) => Promise<Remote>;
  readonly #turns = new Map<string, LimitFunction>();
  readonly #closing = new AbortController();

  constructor(git: Git, remote: (use: RemoteUse) => Promise<Remote>) {
    this.#git = git;
    this.#dir = join(git.dir, 'modules');
    this.#remote = remote;
  }

  /**
   * The last of a chain of nested submodules. Addresses come from `base` alone: one that a worker or a fork wrote
   * could carry words to any host. So could the id of a nested commit, as a worker can move the outer submodule to a
   * stranger's fork, so that too must be the published one.
   */
  async open(base: string, chain: readonly Gitlink[], rules: AddressRules): Promise<SubmoduleContent> {
    if (chain.length > submoduleLimits.depth) return { reason: 'it is nested too deeply', bundle: undefined };
    const remote = await this.#remote('fetch');
    let parent = { git: this.#git, commit: base, url: remote.url };
    for (const { path, commit } of chain) {
      if (parent.git !== this.#git && !(await pointsTo(parent.git, parent.commit, { path, commit })))
        return { reason: 'the submodule around it names another commit', bundle: undefined };
      const written = (await declaredSubmodules(parent.git, parent.commit)).get(path);
      const source =
        written === undefined
          ? "the base branch's `.gitmodules` gives no address for it"
          : await submoduleSource(written, parent.url, remote, rules);
      if (typeof source === 'string') return { reason: source, bundle: undefined };
      const git = await this.#fetch(source, commitId(commit));
      if (!git) return { reason: unfetched, bundle: undefined };
      parent = { git, commit, url: source.url };
    }
    if (parent.git === this.#git) throw new Error('No submodule was named.');
    const { git, commit } = parent;
    return { bundle: await this.#inTurn(git.dir, () => createBundle(git, [commit], [])) };
  }

  removeUnused(): Promise<void> {
    return removeUnused(this.#dir);
  }

  close(): void {
    this.#closing.abort();
  }

  async #fetch({ url, isAtForge, settings }: SubmoduleSource, commit: string): Promise<Git | undefined> {
    const dir = join(this.#dir, createHash('sha256').update(url).digest('hex').slice(0, 32));
    await this.#git.ready();
    return this.#inTurn(dir, async () => {
      const git = await openRepository(dir);
      await markUsed(dir);
      const ref = `refs/kept/${commit}`;
      if (await git.find(ref)) return git;
      // A client certificate is a credential, and so is a `.netrc` in the account's home.
      const network = Object.entries(await operatorNetwork(dir, url)).filter(
        ([key]) => isAtForge || !/^http\.ssl(cert|key)$/.test(key),
      );
      const call = {
        settings: { ...Object.fromEntries(network), ...settings },
        env: { HOME: dir },
        signal: AbortSignal.any([this.#closing.signal, AbortSignal.timeout(TIME_LIMIT_MS)]),
      };
      const args = [
        'fetch',
        '--quiet',
        '--depth=1',
        '--no-tags',
        '--no-recurse-submodules',
        url,
        `${commit}:${ref}`,
      ];
      const result = await git.attempt(args, call).catch(() => undefined);
      return result?.code === 0 ? git : undefined;
    });
  }

  #inTurn<T>(dir: string, work: () => Promise<T>): Promise<T> {
    const turns = this.#turns.get(dir) ?? pLimit(1);
    this.#turns.set(dir, turns);
    return turns(work);
  }
}
