import type { Bell } from '../../source.ts';
import { type WebhookHint, writeHint } from './hints.ts';

/** Seconds from each ring to the next. Together they cover the time for which GitHub's lists may lag. */
const pauses = [1, 2, 4, 8, 15, 30, 60];

/**
 * Rings for a hint, and again at growing intervals until a poll has answered it. No delivery says that a list has
 * caught up, that checks have gone quiet or that a conflict has been worked out, so Steward must look again.
 */
export class Ringer {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #bell: Bell | undefined;

  start(bell: Bell): void {
    this.#bell = bell;
  }

  stop(): void {
    this.#bell = undefined;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  ring(hint: WebhookHint): void {
    this.ringSoon(hint);
    this.#send(writeHint(hint));
  }

  /** Starts the hint's intervals afresh. */
  ringSoon(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), pauses);
  }

  /** Leaves intervals that are running as they are. */
  keepRinging(hint: WebhookHint): void {
    if (!this.#timers.has(writeHint(hint))) this.ringSoon(hint);
  }

  answered(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), []);
  }

  /** A ring that fails is made up for by the next one, or by the routine poll. */
  #send(hint: string): void {
    this.#bell?.ring(hint).catch(() => undefined);
  }

  #schedule(hint: string, [pause, ...later]: readonly number[]): void {
    clearTimeout(this.#timers.get(hint));
    this.#timers.delete(hint);
    if (pause === undefined || !this.#bell) return;
    const again = (): void => {
      this.#schedule(hint, later);
      this.#send(hint);
    };
    this.#timers.set(hint, setTimeout(again, pause * 1000));
  }
}
