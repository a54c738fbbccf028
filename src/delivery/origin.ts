import type { Line } from '../domain/change.ts';
import type { Remote, RemoteUse } from '../intake/forge.ts';
import type { Git, GitResult } from './git.ts';
import { commitId } from './repository.ts';
import { EmptyRepository, MissingBranch } from './undeliverable.ts';

const BRANCHES = 'refs/origin';

/** Where a line stands on the remote. */
export interface Tips {
  readonly base: string;
  /** Absent until it is pushed, and always for a fork, whose branch name means nothing in this repository. */
  readonly branch?: string;
  readonly fork?: string;
}

export type PushResult =
  | { readonly kind: 'pushed' }
  | { readonly kind: 'diverged' }
  | { readonly kind: 'rejected'; readonly words: string };

export function published({ base, branch, fork }: Tips): string[] {
  return [base, branch, fork].filter((tip) => tip !== undefined);
}

/** The remote repository. Only this class holds its token. */
export class Origin {
  readonly #git: Git;
  readonly #remote: (use: RemoteUse) => Promise<Remote>;
  #queue: Promise<unknown> = Promise.resolve();
  #nextFetch: Promise<Remote> | undefined;
  #branches: ReadonlyMap<string, string> | undefined;
  #isListed = false;
  #token = '';

  constructor(git: Git, remote: (use: RemoteUse) => Promise<Remote>) {
    this.#git = git;
    this.#remote = remote;
  }

  /** The token used last. An App's changes while Steward runs, so no list made at the start has it. */
  get token(): string {
    return this.#token;
  }

  /** Where the line stands by a fetch that starts after this call. Calls that wait together share that fetch. */
  async fetch(line: Line): Promise<Tips> {
    const remote = await (this.#nextFetch ??= this.#inTurn(() => this.#fetchBranches()));
    const { fork } = line;
    if (fork) await this.#inTurn(() => this.#pin(remote, fork));
    const tips = await this.lastSeen(line);
    if (tips) return tips;
    throw this.#branches?.size ? new MissingBranch(line.base, remote.url) : new EmptyRepository(remote.url);
  }

  /** As of the last fetch. Nothing if the mirror has not seen this line yet. */
  async lastSeen(line: Line): Promise<Tips | undefined> {
    const branches = this.#branches ?? (await this.#listBranches());
    const base = branches.get(line.base);
    if (!base) return undefined;
    if (!line.fork) return { base, branch: branches.get(line.branch) };
    const fork = await this.#git.find(pinnedRef(line.fork.head));
    return fork ? { base, fork } : undefined;
  }

  async push(line: Line, commit: string, signal: AbortSignal): Promise<PushResult> {
    if (line.fork) return { kind: 'rejected', words: "Steward never pushes a fork's commits." };
    const remote = await this.#remote('push');
    if (line.branch === remote.defaultBranch) {
      return { kind: 'rejected', words: `Steward never pushes to the default branch, ${line.branch}.` };
    }
    const args = ['push', '--porcelain', remote.url, `${commit}:refs/heads/${line.branch}`];
    const result = await this.#call(remote, args, signal);
    if (result.code === 0) return { kind: 'pushed' };
    const words = refusalIn(result);
    if (words === undefined) throw this.#git.failure(args, result);

    // The words differ with the moment at which someone else pushed. The branch itself tells what happened.
    const { branch } = await this.fetch(line);
    if (branch && (await this.#git.contains(branch, commit))) return { kind: 'pushed' };
    if (branch && !(await this.#git.contains(commit, branch))) return { kind: 'diverged' };
    return { kind: 'rejected', words };
  }

  /** Fetches take turns, since they move the same refs. All other work is on commit ids, and needs no turn. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#queue.then(work);
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  async #fetchBranches(): Promise<Remote> {
    this.#nextFetch = undefined;
    const remote = await this.#remote('fetch');
    const wasListed = this.#isListed;
    // A fetch that fails may have moved some refs, of which the next would say nothing.
    this.#isListed = false;
    const moved = await this.#fetch(remote, ['--prune', remote.url, `+refs/heads/*:${BRANCHES}/*`]);
    if (moved || !wasListed) this.#branches = await this.#listBranches();
    this.#isListed = true;
    return remote;
  }

  async #listBranches(): Promise<Map<string, string>> {
    const refs = await this.#git.lines([
      'for-each-ref',
      '--format=%(objectname) %(refname:strip=2)',
      BRANCHES,
    ]);
    return new Map(refs.map((ref) => ref.split(' ')).map(([commit = '', name = '']) => [name, commit]));
  }

  async #pin(remote: Remote, { number, head }: NonNullable<Line['fork']>): Promise<void> {
    const pinned = pinnedRef(head);
    if (await this.#git.find(pinned)) return;
    await this.#fetch(remote, [remote.url, `refs/pull/${number}/head`]);
    // The fork was force-pushed since the request. GitHub still serves the old head by its id.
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

  async #call({ token }: Remote, args: string[], signal?: AbortSignal): Promise<GitResult> {
    this.#token = token;
    const basic = Buffer.from(`x-access-token:${token}`).toString('base64');
    const settings = {
      'http.extraHeader': `Authorization: Basic ${basic}`,
      // Git would send that header on to wherever a redirect points.
      'http.followRedirects': 'false',
      'http.lowSpeedLimit': '1',
      'http.lowSpeedTime': '120',
    };
    const { code, stdout, stderr } = await this.#git.attempt(args, { settings, signal });
    const redact = (text: string): string =>
      token ? text.replaceAll(basic, '[token]').replaceAll(token, '[token]') : text;
    return { code, stdout: redact(stdout), stderr: redact(stderr) };
  }
}

function pinnedRef(head: string): string {
  return `refs/pinned/${commitId(head)}`;
}

/** The remote's reason, if it refused the push. Nothing for trouble that another try may get past. */
function refusalIn({ stdout, stderr }: GitResult): string | undefined {
  const verdict =
    /^!\t.*\t\[(?:remote )?rejected\] \((.*)\)$/m.exec(stdout)?.[1] ??
    /returned error: 403/.exec(stderr)?.[0];
  if (verdict === undefined || /internal server error/i.test(verdict)) return undefined;
  const said = [...stderr.matchAll(/^remote: (.*)$/gm)].map(([, line = '']) => line.trimEnd());
  return [...said.filter(Boolean), verdict].join('\n');
}
