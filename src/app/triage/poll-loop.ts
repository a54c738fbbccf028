import { EventEmitter, once } from 'node:events';
import { setImmediate as nextRound, setTimeout as sleep } from 'node:timers/promises';
import type { PollOptions } from './poll-once.ts';
import type { Polled } from './poll-source.ts';

/** What one activity did. */
export interface PollPeriod {
  readonly polls: number;
  readonly failed: number;
}

export interface PeriodOptions {
  /** Each poll's idempotency key is this and its number. */
  readonly key: string;
  /** Milliseconds. */
  readonly length: number;
  readonly signal: AbortSignal;
}

type Poll = (options: PollOptions) => Promise<Polled | undefined>;

/** When one source is polled. It outlasts each period, so that the next keeps its pace. */
export class PollLoop {
  readonly #events = new EventEmitter();
  #hasHints = false;
  /** By `performance.now()`: when the next routine poll is due, and until when a failure holds back every poll. */
  #routineAt = 0;
  #heldUntil = 0;
  #running: { readonly replace: AbortController; readonly ended: Promise<unknown> } | undefined;

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  wake(): void {
    this.#hasHints = true;
    this.#events.emit('wake');
  }

  /** Ends the period before it, whose workflow may have been terminated without its knowing. */
  async run(options: PeriodOptions, poll: Poll): Promise<PollPeriod | undefined> {
    const [earlier, replace] = [this.#running, new AbortController()];
    earlier?.replace.abort();
    const signal = AbortSignal.any([options.signal, replace.signal]);
    const period = Promise.resolve(earlier?.ended).then(() => this.#pollFor({ ...options, signal }, poll));
    const running = (this.#running = { replace, ended: period.catch(() => undefined) });
    try {
      return await period;
    } catch (error) {
      if (replace.signal.aborted) return { polls: 0, failed: 0 };
      throw error;
    } finally {
      if (this.#running === running) this.#running = undefined;
    }
  }

  async #pollFor({ key, length, signal }: PeriodOptions, poll: Poll): Promise<PollPeriod | undefined> {
    const endsAt = performance.now() + length;
    let [polls, failed, readsHints] = [0, 0, false];
    while (await this.#untilDue(endsAt, signal)) {
      // Alternate reads of hints with due polls, so that a flood of webhooks cannot starve polling.
      const hadHints: boolean = this.#hasHints;
      readsHints = hadHints && !(readsHints && performance.now() >= this.#routineAt);
      this.#hasHints = false;

      const polled = await poll({ key: `${key}/${++polls}`, readsHints, signal }).catch((error: unknown) => {
        // The next period must not leave them until a routine poll, which with webhooks is minutes away.
        this.#hasHints ||= hadHints;
        throw error;
      });
      if (!polled) return undefined;
      this.#hasHints ||= polled.hasHints;
      if (polled.failed) {
        failed += 1;
        this.#heldUntil = performance.now() + polled.wait;
      } else if (!readsHints || polled.wait === 0) this.#routineAt = performance.now() + polled.wait;
    }
    return { polls, failed };
  }

  /** False if the period ends first. */
  async #untilDue(endsAt: number, signal: AbortSignal): Promise<boolean> {
    const until = (time: number): number => Math.max(0, Math.min(time, endsAt) - performance.now());
    if (until(this.#heldUntil) > 0) await sleep(until(this.#heldUntil), undefined, { signal });
    // The ledger answers without leaving the event loop, so polls that need no network could hold it.
    if (this.#hasHints) await nextRound();
    else {
      const timer = setTimeout(() => this.#events.emit('wake'), until(this.#routineAt));
      await once(this.#events, 'wake', { signal }).finally(() => clearTimeout(timer));
    }
    signal.throwIfAborted();
    // A timer may fire a little early, so the period ends by what was waited for.
    const dueAt = Math.max(this.#heldUntil, this.#hasHints ? 0 : this.#routineAt, performance.now());
    return dueAt < endsAt;
  }
}
