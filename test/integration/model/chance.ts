import { createHash } from 'node:crypto';

/** Choices that depend only on the seed and on how many came before. */
export class Chance {
  readonly #seed: string;
  #count = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number) {
    return createHash('sha256').update(`${this.#seed} ${this.#count++}`).digest().readUInt32BE() % limit;
  }

  oneIn(count: number) {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  weighted<T extends { weight: number }>(items: readonly T[]): T {
    return this.pick(items.flatMap((item) => Array<T>(item.weight).fill(item)));
  }
}
