import type { HintReceiver } from '../../source.ts';
import { type WebhookHint, writeHint } from './hints.ts';

/** Seconds from each sending of a hint to the next. Together they cover the time for which GitHub's lists may lag. */
const pauses = [1, 2, 4, 8, 15, 30, 60];

/**
 * Sends a hint, and again at growing intervals until a poll has answered it. No delivery says that a list has
 * caught up, that checks have gone quiet or that a conflict has been worked out, so Steward must look again.
 */
export class HintRepeater {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #receiver: HintReceiver | undefined;

  start(receiver: HintReceiver): void {
    this.#receiver = receiver;
  }

  stop(): void {
    this.#receiver = undefined;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  notify(hint: WebhookHint): void {
    this.repeatSoon(hint);
    this.#send(writeHint(hint));
  }

  /** Starts the hint's intervals afresh. */
  repeatSoon(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), pauses);
  }

  /** Leaves intervals that are running as they are. */
  keepRepeating(hint: WebhookHint): void {
    if (!this.#timers.has(writeHint(hint))) this.repeatSoon(hint);
  }

  answered(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), []);
  }

  /** A sending that fails is made up for by the next one, or by the routine poll. */
  #send(hint: string): void {
    this.#receiver?.notify(hint).catch(() => undefined);
  }

  #schedule(hint: string, [pause, ...later]: readonly number[]): void {
    clearTimeout(this.#timers.get(hint));
    this.#timers.delete(hint);
    if (pause === undefined || !this.#receiver) return;
    const again = (): void => {
      this.#schedule(hint, later);
      this.#send(hint);
    };
    this.#timers.set(hint, setTimeout(again, pause * 1000));
  }
}
