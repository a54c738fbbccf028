import { constants, cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Commits } from '../../git/transfer.ts';

const PACKS = '.git/objects/pack';

/** Bounds what each clone must add, and how long an idle repository or a commit that was forced off the remote lingers. */
const LIFE_MS = 24 * 3_600_000;

/** One seed for each repository, so that no history is copied into another repository's clone. */
export class Seeds {
  readonly #dir: string;
  readonly #seeds = new Map<string, Seed>();

  private constructor(dir: string) {
    this.#dir = dir;
  }

  /** Clears the directory: nothing says whose history an earlier run left there. */
  static async open(dir: string): Promise<Seeds> {
    await rm(dir, { recursive: true, force: true });
    return new Seeds(dir);
  }

  of(repository: string): Seed {
    const seed = this.#seeds.get(repository) ?? new Seed(join(this.#dir, repository));
    this.#seeds.set(repository, seed);
    return seed;
  }
}

/**
 * A base branch's history, packed and indexed, from which clones start: copying it takes a fraction of what
 * indexing it does. Each clone gets a copy of its own, since an agent could write through a link.
 */
export class Seed {
  readonly #dir: string;
  readonly #life: number;
  /** The commit whose history it holds. */
  #kept: string | undefined;
  #expiry: NodeJS.Timeout | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(dir: string, life = LIFE_MS) {
    this.#dir = dir;
    this.#life = life;
  }

  /** Fills an empty directory, and gives the commits that it then has. */
  plant(repo: string): Promise<string[]> {
    return this.#exclusively(async () => {
      if (!this.#kept) return [];
      await copy(this.#dir, join(repo, PACKS));
      return [this.#kept];
    });
  }

  /** Takes from a clone in which nothing has run yet, unless that holds a ticket's or a fork's commits. */
  renew(repo: string, { line, branches, start }: Commits): Promise<void> {
    return this.#exclusively(async () => {
      const isBaseAlone = [start, ...Object.values(branches)].every((tip) => tip === branches[line.base]);
      if (this.#kept || !isBaseAlone) return;
      await this.#remove();
      const expire = (): void => void this.#exclusively(() => this.#remove()).catch(() => undefined);
      this.#expiry = setTimeout(expire, this.#life).unref();
      await copy(join(repo, PACKS), this.#dir);
      this.#kept = start;
    });
  }

  async #remove(): Promise<void> {
    clearTimeout(this.#expiry);
    this.#kept = undefined;
    await rm(this.#dir, { recursive: true, force: true });
  }

  /** After a failure, the next clone does without. */
  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#oneAtATime(() =>
      work().catch((error: unknown) => {
        this.#kept = undefined;
        throw error;
      }),
    );
  }
}

function copy(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true, mode: constants.COPYFILE_FICLONE });
}
