import { createHmac, randomUUID } from 'node:crypto';
import type { App } from './app.ts';
import type { Account } from './records.ts';
import type { Repository } from './repository.ts';

export interface Delivery {
  id: string;
  event: string;
  body: string;
  /** Of its latest attempt; 0 if no answer came. */
  status?: number;
}

/** Whose webhook it is: a repository's, an organisation's or the App's. */
export type HookTarget =
  | { type: 'repository'; of: Repository }
  | { type: 'organization'; of: Account }
  | { type: 'integration'; of: App };

/** Signed deliveries to one URL, one at a time. */
export class Webhook {
  /** Everything that was announced, delivered or not. */
  readonly deliveries: Delivery[] = [];
  /** While set, deliveries are lost. */
  drop = false;
  /** While set, each delivery arrives twice. */
  repeat = false;
  readonly target: HookTarget;
  readonly #url: string;
  readonly #secret: string;
  #held?: Delivery[];
  #sending: Promise<unknown> = Promise.resolve();

  constructor(url: string, secret: string, target: HookTarget) {
    this.target = target;
    this.#url = url;
    this.#secret = secret;
  }

  /** Keeps deliveries back until `release`. */
  hold() {
    this.#held ??= [];
  }

  async release({ reversed = false } = {}) {
    await this.idle();
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const delivery of reversed ? held.toReversed() : held) this.#enqueue(() => this.#send(delivery));
    await this.idle();
  }

  /** Waits until all that was announced so far has been answered, lost or held. */
  async idle() {
    await this.#sending;
  }

  /** The payload is made once the change is complete: a pull request begins as a bare thread. */
  announce(describe: () => [event: string, payload: object]) {
    const { drop } = this;
    this.#enqueue(async () => {
      const [event, payload] = describe();
      const delivery = { id: randomUUID(), event, body: JSON.stringify(payload) };
      this.deliveries.push(delivery);
      if (drop) return;
      if (this.#held) this.#held.push(delivery);
      else await this.#send(delivery);
    });
  }

  #enqueue(work: () => Promise<void>) {
    this.#sending = this.#sending.then(work);
  }

  async #send(delivery: Delivery) {
    const { id, event, body } = delivery;
    const headers = {
      ...signedHeaders(event, body, this.#secret),
      'x-github-delivery': id,
      'x-github-hook-installation-target-type': this.target.type,
      'x-github-hook-installation-target-id': `${this.target.of.id}`,
    };
    for (let left = this.repeat ? 2 : 1; left > 0; left--) {
      const signal = AbortSignal.timeout(10_000);
      const answer = await fetch(this.#url, { method: 'POST', headers, body, signal }).catch(() => undefined);
      await answer?.body?.cancel();
      delivery.status = answer?.status ?? 0;
    }
  }
}

export function signedHeaders(event: string, body: string | Buffer, secret: string) {
  return {
    'content-type': 'application/json',
    'x-github-event': event,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
}
