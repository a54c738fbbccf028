import { setTimeout as sleep } from 'node:timers/promises';
import type { Permit } from '../source.ts';
import { SpareWrites } from '../spare-writes.ts';

export interface WriteCall {
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

export type Write = (method: WriteCall['method'], path: string, body?: object) => Promise<unknown>;

/** One account's writes, one at a time and with a pause between them. Repositories that have writes waiting take turns. */
export class WriteLane {
  readonly spareWrites: SpareWrites;
  readonly #interval: number;
  readonly #checkLimit: () => void;
  /** By repository, the next one's first. The one that is writing keeps its place until it is done. */
  readonly #waiting = new Map<number, (() => void)[]>();
  #nextWrite = 0;
  /** The last write was a reaction, whose pause is put off until after the next write. */
  #owesPause = false;

  /** `checkLimit` throws while a rate limit is in force, so that no permit is spent under one. */
  constructor(interval: number, checkLimit: () => void = () => undefined) {
    this.#interval = interval;
    this.#checkLimit = checkLimit;
    this.spareWrites = new SpareWrites(
      interval,
      () => this.#waiting.size === 0 && performance.now() >= this.#nextWrite,
    );
  }

  /** One permit covers the turn, so a refused write can try another form. */
  async take<T>(
    repository: number,
    permit: Permit | undefined,
    send: (call: WriteCall) => Promise<unknown>,
    work: (write: Write) => Promise<T>,
  ): Promise<T> {
    await this.#turnOf(repository);
    try {
      await this.#pace();
      const signal = await permit?.();
      return await work(async (method, path, body) => {
        await this.#pace();
        try {
          return await send({ method, path, body, signal });
        } finally {
          this.#pauseAfter(path);
        }
      });
    } finally {
      this.#passOn(repository);
    }
  }

  #turnOf(repository: number): Promise<void> {
    return new Promise((begin) => {
      const queue = this.#waiting.get(repository) ?? [];
      if (this.#waiting.size === 0) begin();
      else queue.push(begin);
      this.#waiting.set(repository, queue);
    });
  }

  #passOn(repository: number): void {
    const own = this.#waiting.get(repository) ?? [];
    this.#waiting.delete(repository);
    if (own.length > 0) this.#waiting.set(repository, own);
    const [next] = this.#waiting.values();
    next?.shift()?.();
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
