import pLimit from 'p-limit';
import type { RepositoryKey } from '../../domain/repository.ts';
import { usualWaitMs, waitAtMost } from '../../platforms/wait-at-most.ts';
import { waitAskedBy } from '../failures.ts';

const atOnce = 8;
const firstBackOff = 10_000;
/** However many repositories fail, about this many are tried again in a poll. */
const retriesPerPoll = 4;

export type PollJob = (signal: AbortSignal) => Promise<void>;

export interface PollWaiting {
  readonly waitsForAll: boolean;
  readonly signal: AbortSignal;
}

interface PollFailure {
  readonly error: unknown;
  readonly count: number;
  /** By `performance.now()`. */
  retryAt: number;
}

/** The polls of an account's repositories that are under way, and those that have failed. */
export class RepositoryPolls {
  readonly failures = new Map<RepositoryKey, PollFailure>();
  readonly #backOff: number;
  readonly #waitMs: number;
  readonly #running = new Map<RepositoryKey, Promise<void>>();
  /** Those that outlasted the wait last time. */
  readonly #slow = new Set<RepositoryKey>();
  readonly #limit = pLimit(atOnce);
  readonly #closing = new AbortController();

  constructor(pollInterval: number, waitMs: number = usualWaitMs) {
    this.#backOff = Math.min(pollInterval, firstBackOff);
    this.#waitMs = waitMs;
  }

  isRunning(key: RepositoryKey): boolean {
    return this.#running.has(key);
  }

  isReady(key: RepositoryKey): boolean {
    return !this.isRunning(key) && (this.failures.get(key)?.retryAt ?? 0) <= performance.now();
  }

  /** Milliseconds until a repository that failed may be tried again. */
  get nextRetry(): number {
    const first = [...this.failures.values()].reduce(
      (least, { retryAt }) => Math.min(least, retryAt),
      Infinity,
    );
    return Math.max(this.#backOff, Math.ceil(first - performance.now()));
  }

  /** Ends every wait for a retry. */
  hurry(): void {
    for (const failure of this.failures.values()) failure.retryAt = 0;
  }

  /** Runs these side by side. Unless it `waitsForAll`, it may resolve while some still run. */
  async run(polls: ReadonlyMap<RepositoryKey, PollJob>, { waitsForAll, signal }: PollWaiting): Promise<void> {
    const awaited: Promise<void>[] = [];
    for (const [key, poll] of polls) {
      const running = this.#running.get(key) ?? this.#start(key, poll, signal);
      if (waitsForAll || !this.#slow.has(key)) awaited.push(running);
    }
    await waitAtMost(waitsForAll ? Infinity : this.#waitMs, Promise.all(awaited));
    signal.throwIfAborted();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#running.values());
  }

  #start(key: RepositoryKey, poll: PollJob, cancel: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([cancel, this.#closing.signal]);
    const attempt = async (): Promise<void> => {
      const began = performance.now();
      try {
        signal.throwIfAborted();
        await poll(signal);
        this.failures.delete(key);
      } catch (error) {
        if (!signal.aborted) this.#fail(key, error);
      }
      if (performance.now() - began > this.#waitMs) this.#slow.add(key);
      else this.#slow.delete(key);
    };
    // A slow one gives up its place, or eight that hang would keep all others waiting.
    const running = this.#limit(async () => {
      const polling = attempt();
      await waitAtMost(this.#waitMs, polling);
      return { polling };
    })
      .then(({ polling }) => polling)
      .finally(() => this.#running.delete(key));
    this.#running.set(key, running);
    return running;
  }

  #fail(key: RepositoryKey, error: unknown): void {
    const count = this.failures.get(key)?.count ?? 0;
    const longest = Math.max(3, this.failures.size / retriesPerPoll);
    // The first retry comes with the next poll.
    const wait = waitAskedBy(error) ?? this.#backOff * Math.min(2 ** count - 1, longest);
    this.failures.set(key, { error, count: count + 1, retryAt: performance.now() + wait });
  }
}
