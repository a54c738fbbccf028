import { LRUCache } from 'lru-cache';
import { ApiError } from './contract.ts';

/** So many calls at once, and from then on so many a second. */
export interface Rate {
  readonly burst: number;
  readonly perSecond: number;
}

/** For each token. */
export interface ApiLimits {
  readonly read: Rate;
  readonly write: Rate;
  readonly streams: number;
}

/** Calls are answered on the service's own thread, and a request for work costs a call of the router. */
export const usualLimits: ApiLimits = {
  read: { burst: 500, perSecond: 50 },
  write: { burst: 60, perSecond: 1 },
  streams: 100,
};

/** A token bucket for each caller. */
export class RateLimit {
  readonly #rate: Rate;
  readonly #what: string;
  readonly #buckets = new LRUCache<string, { left: number; at: number }>({ max: 10_000 });

  constructor(rate: Rate, what: string) {
    this.#rate = rate;
    this.#what = what;
  }

  /** Counts a call, or refuses it. A refused one does not count. */
  take(caller: string): void {
    const { burst, perSecond } = this.#rate;
    const now = performance.now();
    const before = this.#buckets.get(caller) ?? { left: burst, at: now };
    const left = Math.min(burst, before.left + ((now - before.at) / 1000) * perSecond);
    if (left >= 1) return void this.#buckets.set(caller, { left: left - 1, at: now });
    const wait = Math.ceil((1 - left) / perSecond);
    throw tooMany(`Too many ${this.#what}: the limit is ${burst} at once, then ${perSecond} a second.`, wait);
  }
}

export function tooMany(why: string, seconds: number): ApiError {
  const message = `${why} Nothing was done. Try again in ${seconds} s.`;
  return new ApiError('too_many_requests', message, { 'retry-after': String(seconds) });
}
