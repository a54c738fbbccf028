import { createHash } from 'node:crypto';
import { appendFile, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { BranchSpec } from '../domain/change.ts';
import type { Git } from './git.ts';
import { type Origin, published, type Tips } from './origin.ts';
import { isCommitId, knownCommits } from './repository.ts';

export interface RemoteState extends Tips {
  /** Earlier tips of the branch that it no longer contains, newest first. The mirror may lack some. */
  readonly removed: readonly string[];
}

/**
 * Every tip that a branch has had on the remote, which is how a commit that a person removed is told from one that was
 * never pushed. They are kept in a file for each branch: refs would keep the removed content alive.
 */
export class SeenTips {
  readonly #git: Git;
  readonly #origin: Origin;
  readonly #dir: string;

  constructor(git: Git, origin: Origin) {
    this.#git = git;
    this.#origin = origin;
    this.#dir = join(git.dir, 'seen');
  }

  /** `fromClone` are the tips that a clone has had from the remote, of which the mirror may have lost track. */
  async fetch(spec: BranchSpec, fromClone: readonly string[] = []): Promise<RemoteState> {
    const last = await this.#origin.lastSeen(spec);
    if (last) await this.add(spec, published(last));
    // Read first: a tip that another caller adds later may be newer than this fetch.
    const seen = await this.of(spec);
    const tips = await this.#origin.fetch(spec);
    const former = await this.#formerTips(spec, fromClone);
    await this.add(spec, [...former, ...published(tips)]);
    // A person has put back what Steward had replaced.
    if (tips.branch && (await this.#tips(spec)).get(tips.branch) === 'replaced')
      await this.#append(spec, [tips.branch]);
    return { ...tips, removed: await this.#removed([...former, ...seen], tips) };
  }

  /** As of the last fetch, so it works while the remote is down. It fetches only if there was none. */
  async last(spec: BranchSpec): Promise<Tips> {
    return (await this.#origin.lastSeen(spec)) ?? (await this.fetch(spec));
  }

  /** By the last fetch. After a push, that push itself counts as removed. */
  async lastSeen(spec: BranchSpec): Promise<RemoteState | undefined> {
    const tips = await this.#origin.lastSeen(spec);
    return tips && { ...tips, removed: await this.#removed(await this.of(spec), tips) };
  }

  async of(spec: BranchSpec): Promise<string[]> {
    return [...(await this.#tips(spec))].flatMap(([commit, state]) => (state === 'seen' ? [commit] : []));
  }

  /** Steward has rewritten its own branch, so no person removed what is gone from it. */
  async noteReplaced(spec: BranchSpec, tip: string, commit: string): Promise<void> {
    const gone = await commitsBeyond(this.#git, [tip], [commit]);
    const seen = new Set(await this.of(spec));
    await this.#append(
      spec,
      gone.filter((id) => seen.has(id)).map((id) => `replaced ${id}`),
    );
  }

  /** A clone is given these tips of other branches, which it will name among its own. */
  async noteOthers(spec: BranchSpec, tips: readonly string[]): Promise<void> {
    const entries = new Set(await this.#entries(spec));
    await this.#append(
      spec,
      tips.map((tip) => `other ${tip}`).filter((entry) => !entries.has(entry)),
    );
  }

  /** Notes the time at which a clone is first given each of these removed tips. */
  async noteTold(spec: BranchSpec, removed: readonly string[]): Promise<void> {
    const told = await this.#told(spec);
    const now = Math.floor(Date.now() / 1000);
    await this.#append(
      spec,
      removed.filter((tip) => !told.has(tip)).map((tip) => `told ${tip} ${now}`),
    );
  }

  /** When a clone had been given all of them, in seconds. */
  async toldAt(spec: BranchSpec, removed: readonly string[]): Promise<number | undefined> {
    const told = await this.#told(spec);
    const latest = removed.reduce((time, tip) => Math.max(time, told.get(tip) ?? Infinity), 0);
    return Number.isFinite(latest) ? latest : undefined;
  }

  async add(spec: BranchSpec, commits: readonly string[]): Promise<void> {
    // The router's checkout of the default branch has no work to carry over.
    if (spec.branch === spec.base && !spec.fork) return;
    const seen = await this.#tips(spec);
    const added = [...new Set(commits)].filter((commit) => isCommitId(commit) && !seen.has(commit));
    await this.#append(spec, added);
  }

  async keepOnly(inUse: () => Promise<readonly BranchSpec[]>): Promise<void> {
    await mkdir(this.#dir, { recursive: true });
    const files = await readdir(this.#dir);
    const kept = new Set((await inUse()).map(seenTipFile));
    for (const file of files.filter((name) => !kept.has(name))) await rm(join(this.#dir, file));
  }

  /** The last entry for a commit says what it is. */
  async #tips(spec: BranchSpec): Promise<Map<string, 'seen' | 'replaced'>> {
    const tips = new Map<string, 'seen' | 'replaced'>();
    for (const entry of await this.#entries(spec)) {
      const commit = entry.replace(/^replaced /, '');
      if (isCommitId(commit)) tips.set(commit, commit === entry ? 'seen' : 'replaced');
    }
    return tips;
  }

  /** Those of a clone's tips that are news, and that came from no other branch. */
  async #formerTips(spec: BranchSpec, fromClone: readonly string[]): Promise<string[]> {
    const noted = new Set(
      (await this.#entries(spec)).map((entry) => entry.replace(/^(?:replaced|other) /, '')),
    );
    const news = fromClone.filter((commit) => isCommitId(commit) && !noted.has(commit));
    if (news.length === 0) return [];
    const others = [...this.#origin.branches].flatMap(([name, tip]) =>
      name === spec.branch || name === spec.base ? [] : [tip],
    );
    const known = new Set(await knownCommits(this.#git, news));
    const inNoOther = new Set(await commitsBeyond(this.#git, [...known], others));
    return news.filter((commit) => !known.has(commit) || inNoOther.has(commit));
  }

  async #entries(spec: BranchSpec): Promise<string[]> {
    const text = await readFile(join(this.#dir, seenTipFile(spec)), 'utf8').catch((error: unknown) => {
      if (error instanceof Error && 'code' in error && error.code === 'ENOENT') return '';
      throw error;
    });
    return text.split('\n');
  }

  async #append(spec: BranchSpec, entries: readonly string[]): Promise<void> {
    if (entries.length === 0) return;
    await mkdir(this.#dir, { recursive: true });
    // The line break comes first, to end whatever a full disk cut short.
    await appendFile(join(this.#dir, seenTipFile(spec)), entries.map((entry) => `\n${entry}`).join(''));
  }

  async #told(spec: BranchSpec): Promise<Map<string, number>> {
    const entries = (await this.#entries(spec)).filter((entry) => /^told \w+ \d{10}$/.test(entry));
    return new Map(entries.map((entry) => entry.split(' ')).map(([, tip = '', at]) => [tip, Number(at)]));
  }

  async #removed(seen: readonly string[], tips: Tips): Promise<string[]> {
    const earlier = seen.filter((commit) => !published(tips).includes(commit));
    if (earlier.length === 0) return [];
    const known = new Set(await knownCommits(this.#git, earlier));
    const gone = new Set(await commitsBeyond(this.#git, [...known], published(tips)));
    return earlier.filter((commit) => gone.has(commit) || !known.has(commit)).reverse();
  }
}

/** The history of `tips`, less that of `others`. An id that the mirror lacks is passed over. */
function commitsBeyond(git: Git, tips: readonly string[], others: readonly string[]): Promise<string[]> {
  const input = [...tips, ...others.map((other) => `^${other}`), ''].join('\n');
  return git.lines(['rev-list', '--ignore-missing', '--stdin'], { input });
}

/** Whether pushing this commit would publish again what a person removed. */
export async function bringsBack(git: Git, commit: string, remote: RemoteState): Promise<boolean> {
  if (remote.removed.length === 0) return false;
  const unpublished = await commitsBeyond(git, [commit], published(remote));
  return unpublished.length > (await neverPushed(git, commit, remote)).length;
}

export function neverPushed(git: Git, commit: string, remote: RemoteState): Promise<string[]> {
  return commitsBeyond(git, [commit], [...published(remote), ...remote.removed]);
}

function seenTipFile({ branch }: BranchSpec): string {
  return createHash('sha256').update(branch).digest('hex');
}
