import { messageOf } from '../../domain/message-of.ts';
import type { HintReceiver } from '../source.ts';
import { type ChatHint, writeHint } from './hints.ts';

const firstDelay = 1000;
const longestDelay = 5 * 60_000;
/** A connection that lasted this long was sound, and its end is routine. */
const soundAfter = 10_000;

export const meanwhile = 'Steward keeps trying, and reads what it missed once it is back.';

/** What one attempt to connect tells. Once the attempt is over, only `notify` has any effect. */
export interface ChatLink {
  /** Aborts when the attempt is over, and whatever it has opened must be closed. */
  readonly signal: AbortSignal;
  connected(): void;
  /** It cannot hear for now, and goes on trying by itself. */
  down(trouble: string): void;
  /** Ends the attempt, and has another made. A close that the service makes as a matter of course has no trouble. */
  ended(trouble?: string): void;
  /** Resolves once the hint is stored, and only then may its event be acknowledged. */
  notify(hint: ChatHint): Promise<void>;
}

export interface Dialler {
  /** The service's name, for people. */
  readonly title: string;
  /** Told when an attempt has shown nothing for `timeout` milliseconds. */
  readonly silence: string;
  readonly timeout: number;
  /** The SDK goes on trying during such a silence. Otherwise the attempt is given up. */
  readonly persists: boolean;
  dial(link: ChatLink): Promise<void>;
}

/** Keeps a connection for events up, since either SDK gives up for good at some failures. */
export class ChatConnection {
  readonly #dialler: Dialler;
  readonly #receiver: HintReceiver;
  #attempt = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #delay = firstDelay;

  /** Returns at once: whatever goes wrong is told to the receiver. */
  constructor(dialler: Dialler, receiver: HintReceiver) {
    this.#dialler = dialler;
    this.#receiver = receiver;
    this.#open();
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#attempt.abort();
  }

  #open(): void {
    const { title, silence, timeout, persists } = this.#dialler;
    const { signal } = (this.#attempt = new AbortController());
    let connectedAt = Infinity;
    const link: ChatLink = {
      signal,
      notify: (hint) => this.#receiver.notify(writeHint(hint)),
      down: (trouble) => {
        if (!signal.aborted) this.#receiver.trouble(trouble);
      },
      ended: (trouble) => {
        if (!signal.aborted) this.#retry(trouble, performance.now() - connectedAt > soundAfter);
      },
      connected: () => {
        if (signal.aborted) return;
        clearTimeout(this.#timer);
        connectedAt = performance.now();
        this.#delay = firstDelay;
        this.#receiver.trouble(undefined);
        // No event stands behind this hint, so only a new connection can repeat it.
        link.notify({ kind: 'connected' }).catch((error: unknown) => {
          link.ended(`Could not record the new connection to ${title}: ${messageOf(error)} ${meanwhile}`);
        });
      },
    };
    this.#timer = setTimeout(() => (persists ? link.down(silence) : link.ended(silence)), timeout);
    this.#dialler.dial(link).catch((error: unknown) => link.ended(messageOf(error)));
  }

  #retry(trouble: string | undefined, wasSound: boolean): void {
    clearTimeout(this.#timer);
    this.#attempt.abort();
    if (trouble) this.#receiver.trouble(trouble);
    this.#timer = setTimeout(() => this.#open(), wasSound && !trouble ? 0 : this.#delay);
    this.#delay = Math.min(2 * this.#delay, longestDelay);
  }
}
