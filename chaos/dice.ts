import { createHash } from 'node:crypto';

/** Seeded chance. Each purpose has dice of its own, so that one's throws never shift another's. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: string, purpose: string) {
    this.#name = `${seed} ${purpose}`;
  }

  below(limit: number) {
    return createHash('sha256').update(`${this.#name} ${this.#throws++}`).digest().readUInt32BE() % limit;
  }

  percent(chance: number) {
    return this.below(1000) < chance * 10;
  }

  /** Like `percent`, but one of its first throws wins for sure, so that luck never leaves a fault out. */
  sometimes(chance: number) {
    let untilSure = this.below(Math.ceil(Math.min(50 / chance, 20)));
    return () => untilSure-- === 0 || this.percent(chance);
  }

  shuffled<Item>(items: readonly Item[]) {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.below(rest.length), 1));
  }
}
