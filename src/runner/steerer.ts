import { once } from 'node:events';
import type { Progress } from './agent/progress.ts';
import type { Steering } from './control-api.ts';

export interface SteeringOptions {
  readonly progress: Progress;
  readonly fetch: () => Promise<Steering | undefined>;
  /** Says whether the agent took the message. */
  readonly inject: (steering: Steering) => Promise<boolean>;
  /** How long a message may wait for the agent's next step, and what to do then. */
  readonly timeoutMs: number;
  readonly onOverdue: () => void;
}

interface SteeringOffer {
  readonly inputs: readonly string[];
  readonly deadline: NodeJS.Timeout;
  /** Set once the agent has taken it: how much the agent had done when it was sent. */
  takenAt?: number;
}

/** Carries messages into one running turn, and knows which of them the agent has read. */
export class Steerer {
  readonly #options: SteeringOptions;
  readonly #waiting = new Set<SteeringOffer>();
  readonly #read: string[] = [];
  readonly #closing = new AbortController();
  #injections: Promise<void> = Promise.resolve();

  constructor(options: SteeringOptions) {
    this.#options = options;
    options.progress.on('stepped', () => this.#step());
  }

  /** Returns once the messages are in hand. Those that meet the turn's closing stay unread. */
  async offer(): Promise<void> {
    if (this.#closed()) return;
    const steering = await this.#options.fetch();
    if (!steering || this.#closed()) return;
    const deadline = setTimeout(this.#options.onOverdue, this.#options.timeoutMs);
    const offer = { inputs: steering.inputs, deadline };
    this.#waiting.add(offer);
    this.#injections = this.#injections.then(() => this.#inject(offer, steering));
  }

  /** Nothing is injected or counted from now on. */
  close(): void {
    this.#closing.abort();
    for (const offer of this.#waiting) clearTimeout(offer.deadline);
  }

  /** For a closed turn whose agent is dead. An agent that ends by itself first reads what it has taken. */
  async read(finished: boolean): Promise<readonly string[]> {
    await this.#injections;
    const { actions } = this.#options.progress;
    const last = [...this.#waiting].filter(({ takenAt }) => finished && (takenAt ?? actions) < actions);
    return [...this.#read, ...last.flatMap((offer) => offer.inputs)];
  }

  async #inject(offer: SteeringOffer, steering: Steering): Promise<void> {
    const { progress, inject } = this.#options;
    // Until its model has acted, an agent may have no turn to put the message in.
    if (progress.actions === 0)
      await once(progress, 'acted', { signal: this.#closing.signal }).catch(() => undefined);
    const { actions } = progress;
    if (!this.#closed() && (await inject(steering))) offer.takenAt = actions;
  }

  #step(): void {
    // Cancelling a turn ends its tool calls too, but no step follows.
    if (this.#closed()) return;
    for (const offer of [...this.#waiting].filter(({ takenAt }) => takenAt !== undefined)) {
      clearTimeout(offer.deadline);
      this.#waiting.delete(offer);
      this.#read.push(...offer.inputs);
    }
  }

  #closed(): boolean {
    return this.#closing.signal.aborted;
  }
}
