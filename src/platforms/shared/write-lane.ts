import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Permit } from '../source.ts';

export interface WriteCall {
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

export type Write = (method: WriteCall['method'], path: string, body?: object) => Promise<unknown>;

/** One account's writes, one at a time and with a pause between them. */
export class WriteLane {
  readonly #interval: number;
  readonly #checkLimit: () => void;
  readonly #lane = pLimit(1);
  #nextWrite = 0;
  /** The last write was a reaction, whose pause is put off until after the next write. */
  #owesPause = false;

  /** `checkLimit` throws while a rate limit is in force, so that no permit is spent under one. */
  constructor(interval: number, checkLimit: () => void = () => undefined) {
    this.#interval = interval;
    this.#checkLimit = checkLimit;
  }

  /** One permit covers the turn, so a refused write can try another form. */
  take<T>(
    permit: Permit | undefined,
    send: (call: WriteCall) => Promise<unknown>,
    work: (write: Write) => Promise<T>,
  ): Promise<T> {
    return this.#lane(async () => {
      await this.#pace();
      const signal = await permit?.();
      return work(async (method, path, body) => {
        await this.#pace();
        try {
          return await send({ method, path, body, signal });
        } finally {
          this.#pauseAfter(path);
        }
      });
    });
  }

  /** The answer to a request follows its eyes at once. The pause is made up afterwards, so the rate is the same. */
  #pauseAfter(path: string): void {
    const pauses = this.#owesPause ? 2 : path.endsWith('/reactions') ? 0 : 1;
    this.#owesPause = pauses === 0;
    this.#nextWrite = performance.now() + pauses * this.#interval;
  }

  async #pace(): Promise<void> {
    this.#checkLimit();
    while (performance.now() < this.#nextWrite) await sleep(this.#nextWrite - performance.now());
    this.#checkLimit();
  }
}
