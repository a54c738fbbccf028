import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Sandbox } from './sandbox/sandbox.ts';
import { type Fetch, Workspace } from './workspace/index.ts';
import type { Seed } from './workspace/seed.ts';

const IDLE_MS = 3_600_000;

interface Checkout {
  readonly head: string;
  readonly workspace: Workspace;
  users: number;
}

/** One repository's default branch, for Evals to read. A checkout is shared while the head stands, and never changes under one. */
export class SharedCheckout {
  readonly #dir: string;
  readonly #sandbox: Sandbox;
  readonly #seed: Seed;
  #current: Checkout | undefined;
  #idle: NodeJS.Timeout | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(dir: string, sandbox: Sandbox, seed: Seed) {
    this.#dir = dir;
    this.#sandbox = sandbox;
    this.#seed = seed;
  }

  async use<T>(fetch: Fetch, signal: AbortSignal, work: (repo: string) => Promise<T>): Promise<T> {
    const checkout = await this.#oneAtATime(() => this.#take(fetch, signal));
    try {
      return await work(checkout.workspace.repo);
    } finally {
      checkout.users -= 1;
      clearTimeout(this.#idle);
      const evict = (): void => void this.#oneAtATime(() => this.#retire()).catch(() => undefined);
      this.#idle = setTimeout(evict, IDLE_MS).unref();
      await this.#removeIfStale(checkout);
    }
  }

  async #take(fetch: Fetch, signal: AbortSignal): Promise<Checkout> {
    signal.throwIfAborted();
    const previous = this.#current;
    if (previous) {
      const { start, bundle } = await fetch([previous.head], 'standing');
      bundle?.on('error', () => undefined).destroy();
      if (start !== previous.head) await this.#retire();
    }
    this.#current ??= await this.#make(fetch, signal);
    this.#current.users += 1;
    return this.#current;
  }

  async #make(fetch: Fetch, signal: AbortSignal): Promise<Checkout> {
    const root = join(this.#dir, randomUUID());
    const workspace = new Workspace({ root, sandbox: this.#sandbox });
    try {
      const { start } = await workspace.checkOut({ fetch, seed: this.#seed }, signal);
      return { head: start, workspace, users: 0 };
    } catch (error) {
      await workspace.remove();
      throw error;
    }
  }

  /** The Evals that read the current checkout keep it until they end. */
  async #retire(): Promise<void> {
    const previous = this.#current;
    this.#current = undefined;
    if (previous) await this.#removeIfStale(previous);
  }

  async #removeIfStale(checkout: Checkout): Promise<void> {
    if (checkout !== this.#current && checkout.users === 0) await checkout.workspace.remove();
  }
}
