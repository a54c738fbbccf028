import type { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import type { Change, Line } from '../domain/change.ts';
import type { Remote, RemoteUse } from '../intake/forge.ts';
import type { Commits, Sealed } from '../runner/control-api.ts';
import { createBundle, receiveBundle } from './bundles.ts';
import type { Git } from './git.ts';
import { HandInRefused } from './hand-in-refused.ts';
import { Origin, published, type PushResult, type Tips } from './origin.ts';
import { branchCommits, ownChange } from './own-change.ts';
import { commitId, deleteRefs, isCommitId, openRepository } from './repository.ts';
import { type Seal, sealCommits, trySigning } from './seal.ts';
import { Undeliverable } from './undeliverable.ts';

export { HandInRefused, type PushResult };

const MAX_BUNDLE_BYTES = 100 * 2 ** 20;

export interface MirrorOptions extends Seal {
  readonly dir: string;
  readonly remote: (use: RemoteUse) => Promise<Remote>;
  /** Values that no commit may show. The remote's current token always counts as one. */
  readonly secrets: readonly string[];
  /** The most that one hand-in may take. 100 MiB by default. */
  readonly maxBundleBytes?: number;
}

export interface Inspection {
  readonly change: Change;
  /** The remote's branch has commits that this one lacks. */
  readonly diverged: boolean;
  /** The remote's branch contains it. */
  readonly landed: boolean;
  /** It has no commit of Steward's beyond the base, or beyond the fork's pinned head. */
  readonly empty: boolean;
}

export async function openMirror(options: MirrorOptions): Promise<Mirror> {
  const git = await openRepository(options.dir);
  await trySigning(git, options);
  return new Mirror(git, options);
}

/** Control's own bare repository. Every commit passes through it between the remote and a clone. */
export class Mirror {
  readonly #git: Git;
  readonly #origin: Origin;
  readonly #options: MirrorOptions;
  /** A delivery is inspected before its check and again before its push, mostly with nothing changed. */
  readonly #inspections = new LRUCache<string, Inspection>({ max: 32 });

  constructor(git: Git, options: MirrorOptions) {
    this.#git = git;
    this.#origin = new Origin(git, options.remote);
    this.#options = options;
  }

  /** The line as the remote has it now, less the history of `have`. It starts at `handedIn` unless that was pushed. */
  async commits(line: Line, have: readonly string[], handedIn?: string): Promise<Commits> {
    const tips = await this.#origin.fetch(line);
    const start = (await this.#unpushed(handedIn, tips)) ?? tips.fork ?? tips.branch ?? tips.base;
    return {
      line,
      branches: { [line.base]: tips.base, ...(tips.branch && { [line.branch]: tips.branch }) },
      start,
      committer: this.#options.committer,
      bundle: await this.#lacking([...new Set([...published(tips), start])], have),
    };
  }

  /** A commit with its whole history. */
  async bundle(commit: string): Promise<Readable> {
    return await createBundle(this.#git, [commitId(commit)], []);
  }

  /** Verifies, seals and keeps a worker's commit. It works while the remote is down. Throws `HandInRefused`. */
  async takeIn(ticket: string, line: Line, commit: string, bundle: Readable | undefined): Promise<Sealed> {
    const refs = ticketRefs(ticket);
    const tips = (await this.#origin.lastSeen(line)) ?? (await this.#origin.fetch(line));
    if (bundle) await receiveBundle(this.#git, bundle, this.#options.maxBundleBytes ?? MAX_BUNDLE_BYTES);
    if ((await this.#known([commit])).length === 0) {
      throw new HandInRefused('HEAD is not among the commits that were handed in. Report again.');
    }
    const sealed = await sealCommits(this.#git, this.#options, { commit, published: published(tips), refs });
    await this.#git.run(['update-ref', `${refs}/commits/${sealed}`, sealed]);
    return {
      commit: sealed,
      bundle: sealed === commit ? undefined : await createBundle(this.#git, [sealed], [commit]),
    };
  }

  /** The base had it at the last fetch. It works while the remote is down. */
  async isInBase(line: Line, commit: string): Promise<boolean> {
    const base = (await this.#origin.lastSeen(line))?.base;
    if (base === undefined || base === commit) return base === commit;
    const args = ['merge-base', '--is-ancestor', commitId(commit), base];
    return (await this.#git.attempt(args)).code === 0;
  }

  /** What pushing this commit would publish, by the remote as it is now. Throws `Undeliverable`. */
  async inspect(line: Line, commit: string): Promise<Inspection> {
    const tips = await this.#origin.fetch(line);
    const secrets = [...this.#options.secrets, this.#origin.token].filter(Boolean);
    const key = JSON.stringify([tips, commit, secrets]);
    const inspection = this.#inspections.get(key) ?? (await this.#inspect(tips, commitId(commit), secrets));
    this.#inspections.set(key, inspection);
    return inspection;
  }

  /** Fast-forward only, and safe to repeat. Throws on trouble that another try may get past. */
  async push(line: Line, commit: string, signal: AbortSignal): Promise<PushResult> {
    return await this.#origin.push(line, commitId(commit), signal);
  }

  /** What `git apply` needs to bring the fork's pinned head to this commit. */
  async patch(line: Line, commit: string): Promise<string> {
    if (!line.fork) throw new Error(`${line.branch} is no fork's branch: push it instead.`);
    const range = [commitId(line.fork.head), commitId(commit)];
    const patch = await this.#git.run(['diff-tree', '--patch', '--binary', '--find-renames', ...range]);
    return patch && `${patch}\n`;
  }

  /** Lets go of what the ticket handed in. */
  async forget(ticket: string): Promise<void> {
    await deleteRefs(this.#git, ticketRefs(ticket));
    await this.#git.run(['gc', '--auto', '--quiet']);
  }

  /** Kills the git calls that are still running. */
  close(): void {
    this.#git.close();
  }

  async #inspect(tips: Tips, commit: string, secrets: readonly string[]): Promise<Inspection> {
    if ((await this.#known([commit])).length === 0)
      throw new Undeliverable('commit', `The mirror lacks ${commit}.`);
    const branch = await branchCommits(this.#git, tips, commit, this.#options.committer.email);
    return {
      change: await ownChange(this.#git, branch, secrets),
      diverged: tips.branch !== undefined && !(await this.#git.contains(commit, tips.branch)),
      landed: tips.branch !== undefined && (await this.#git.contains(tips.branch, commit)),
      empty: !branch.some(({ own }) => own),
    };
  }

  async #unpushed(commit: string | undefined, { branch }: Tips): Promise<string | undefined> {
    const [kept] = await this.#known(commit ? [commit] : []);
    return kept && branch && (await this.#git.contains(branch, kept)) ? undefined : kept;
  }

  async #lacking(tips: readonly string[], have: readonly string[]): Promise<Readable | undefined> {
    if (tips.every((tip) => have.includes(tip))) return undefined;
    return createBundle(this.#git, tips, await this.#known(have));
  }

  async #known(ids: readonly string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    const input = ids.filter(isCommitId).join('\n');
    const objects = await this.#git.lines(['cat-file', '--batch-check=%(objectname) %(objecttype)'], {
      input,
    });
    return objects
      .filter((object) => object.endsWith(' commit'))
      .map((object) => object.replace(' commit', ''));
  }
}

function ticketRefs(ticket: string): string {
  if (!/^[\w-]+$/.test(ticket)) throw new Error(`${JSON.stringify(ticket)} is not a ticket id.`);
  return `refs/tickets/${ticket}`;
}
