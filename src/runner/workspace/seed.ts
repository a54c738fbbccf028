import { constants, cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Commits } from '../../git/transfer.ts';

const PACKS = '.git/objects/pack';

/** Bounds what each clone must add, and how long a commit that was forced off the remote lingers. */
const LIFE_MS = 24 * 3_600_000;

/**
 * A base branch's history, packed and indexed, from which clones start: copying it takes a fraction of what
 * indexing it does. Each clone gets a copy of its own, since an agent could write through a link.
 */
export class Seed {
  readonly #dir: string;
  #kept: { readonly commit: string; readonly until: number } | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Fills an empty directory, and gives the commits that it then has. */
  plant(repo: string): Promise<string[]> {
    return this.#exclusively(async () => {
      if (!this.#kept) return [];
      await copy(this.#dir, join(repo, PACKS));
      return [this.#kept.commit];
    });
  }

  /** Takes from a clone in which nothing has run yet, unless that holds a ticket's or a fork's commits. */
  renew(repo: string, { line, branches, start }: Commits): Promise<void> {
    return this.#exclusively(async () => {
      const isBaseAlone = [start, ...Object.values(branches)].every((tip) => tip === branches[line.base]);
      if (this.#kept || !isBaseAlone) return;
      await rm(this.#dir, { recursive: true, force: true });
      await copy(join(repo, PACKS), this.#dir);
      this.#kept = { commit: start, until: Date.now() + LIFE_MS };
    });
  }

  /** After a failure, the next clone does without. */
  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#oneAtATime(() => {
      if (this.#kept && this.#kept.until <= Date.now()) this.#kept = undefined;
      return work().catch((error: unknown) => {
        this.#kept = undefined;
        throw error;
      });
    });
  }
}

function copy(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true, mode: constants.COPYFILE_FICLONE });
}
