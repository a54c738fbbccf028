import { setTimeout as sleep } from 'node:timers/promises';
import ms from 'ms';
import pLimit from 'p-limit';
import type { Outgoing, Permit } from '../source.ts';
import { SpareWrites } from '../spare-writes.ts';

/** The one paced lane of a bot's writes. */
export class ChatLane {
  readonly spareWrites: SpareWrites;
  readonly #interval: number;
  readonly #turns = pLimit(1);
  #nextWrite = 0;

  constructor(interval: number) {
    this.#interval = interval;
    this.spareWrites = new SpareWrites(
      interval,
      () => this.#turns.activeCount + this.#turns.pendingCount === 0 && performance.now() >= this.#nextWrite,
    );
  }

  /** Waits for its turn, and only then asks for the permit. */
  write<T>(make: (signal: AbortSignal | undefined) => Promise<T>, permit?: Permit): Promise<T> {
    return this.#turns(async () => {
      const wait = this.#nextWrite - performance.now();
      if (wait > 0) await sleep(wait);
      const signal = await permit?.();
      this.#nextWrite = performance.now() + this.#interval;
      return make(signal);
    });
  }
}

const clockMargin = ms('10m');

/** How far back a chat's history must be read, to be sure that a notice is not in it. */
export const noticeSearchedSince = ({ since = Date.now() - ms('1d') }: Outgoing): number =>
  since - clockMargin;
