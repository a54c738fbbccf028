import { LRUCache } from 'lru-cache';
import type { BranchSpec } from '../domain/change.ts';
import { Undeliverable } from './errors.ts';
import { inspect, type Inspection, type InspectionInput } from './inspection.ts';
import { type MirrorParts, secretsToScanFor } from './mirror-parts.ts';
import { commitId, knownCommits } from './repository.ts';
import type { RemoteState } from './seen-tips.ts';

/** Keeps the latest, since a delivery is inspected before its check and again before its push, mostly with nothing changed. */
export class Inspections {
  readonly #parts: MirrorParts;
  readonly #kept = new LRUCache<string, Inspection>({ max: 32 });

  constructor(parts: MirrorParts) {
    this.#parts = parts;
  }

  async of(spec: BranchSpec, commit: string, finalHeads: readonly string[]): Promise<Inspection> {
    const { seen, options } = this.#parts;
    const tips = await seen.fetch(spec);
    const secrets = secretsToScanFor(this.#parts);
    const past = {
      finalHeads: await this.#fetched(finalHeads),
      toldAt: await seen.toldAt(spec, tips.removed),
    };
    const { committer, signCommit } = options;
    const given = {
      line: spec,
      past,
      secrets,
      email: committer.email,
      isSignedByForge: signCommit !== undefined,
    };
    const key = JSON.stringify([tips, commit, given]);
    const inspection = this.#kept.get(key) ?? (await this.#inspect(tips, commitId(commit), given));
    this.#kept.set(key, inspection);
    return inspection;
  }

  clear(): void {
    this.#kept.clear();
  }

  async #inspect(tips: RemoteState, commit: string, given: InspectionInput): Promise<Inspection> {
    const { git } = this.#parts;
    if ((await knownCommits(git, [commit])).length === 0)
      throw new Undeliverable('commit', `The mirror lacks ${commit}.`);
    return inspect(git, tips, commit, given);
  }

  /** A branch may be deleted before the mirror saw its last commit. One that cannot be had vouches for nothing. */
  async #fetched(commits: readonly string[]): Promise<string[]> {
    const { git, origin } = this.#parts;
    const known = await knownCommits(git, commits);
    const lacking = commits.filter((commit) => !known.includes(commit));
    for (const commit of lacking) await origin.fetchCommit(commit).catch(() => undefined);
    return lacking.length > 0 ? knownCommits(git, commits) : known;
  }
}
