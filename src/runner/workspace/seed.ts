import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { historyDir, shareHistory } from './history.ts';

/** Bounds how long an idle repository, or a commit that was forced off a release branch, lingers. */
const LIFE_MS = 7 * 24 * 3_600_000;

/** Each adds a pack, and git searches them one by one. Later clones fetch the rest for themselves. */
const MAX_ADVANCES = 50;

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

/** What a seed holds the history of. */
export interface SeedTips {
  /** The default branch's. */
  readonly head: string;
  readonly all: readonly string[];
}

/**
 * The default branch's history, packed and indexed, from which clones start. They share its files, so a clone costs
 * the same however long the history is.
 */
export class Seed {
  readonly #dir: string;
  readonly #life: number;
  #kept: SeedTips | undefined;
  #advances = 0;
  #expiry: NodeJS.Timeout | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(dir: string, life = LIFE_MS) {
    this.#dir = dir;
    this.#life = life;
  }

  /** Fills an empty clone's history, and gives the commits that it then has. */
  plant(repo: string): Promise<SeedTips | undefined> {
    return this.#exclusively(async () => {
      if (this.#kept) await shareHistory(this.#dir, historyDir(repo));
      return this.#kept;
    });
  }

  /** Takes what a clone of the default branch alone has added to `planted`, unless another clone was quicker. */
  advance(repo: string, planted: SeedTips | undefined, tips: SeedTips): Promise<void> {
    return this.#exclusively(async () => {
      const hasNews = tips.all.some((tip) => !planted?.all.includes(tip));
      if (this.#kept !== planted || !hasNews) return;
      if (!planted) {
        await this.#remove();
        this.#expiry = setTimeout(() => void this.drop().catch(() => undefined), this.#life).unref();
      } else if (++this.#advances > MAX_ADVANCES) return;
      await shareHistory(historyDir(repo), this.#dir);
      this.#kept = tips;
    });
  }

  drop(): Promise<void> {
    return this.#exclusively(() => this.#remove());
  }

  async #remove(): Promise<void> {
    clearTimeout(this.#expiry);
    this.#kept = undefined;
    this.#advances = 0;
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
