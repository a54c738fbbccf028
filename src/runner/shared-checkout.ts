import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Sandbox } from './sandbox/sandbox.ts';
import { Workspace, type Fetch } from './workspace/index.ts';
import type { Seed } from './workspace/seed.ts';

interface Checkout {
  readonly head: string;
  readonly workspace: Workspace;
  users: number;
}

/** The default branch for Evals to read. A checkout is shared while the head stands, and never changes under one. */
export class SharedCheckout {
  readonly #dir: string;
  readonly #sandbox: Sandbox;
  readonly #seed: Seed;
  #current: Checkout | undefined;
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
      await this.#removeIfStale(checkout);
    }
  }

  async #take(fetch: Fetch, signal: AbortSignal): Promise<Checkout> {
    signal.throwIfAborted();
    const previous = this.#current;
    if (previous) {
      const { start, bundle } = await fetch([previous.head], 'standing');
      bundle?.on('error', () => undefined).destroy();
      if (start !== previous.head) {
        this.#current = undefined;
        await this.#removeIfStale(previous);
      }
    }
    this.#current ??= await this.#make(fetch, signal);
    this.#current.users += 1;
    return this.#current;
  }

  async #make(fetch: Fetch, signal: AbortSignal): Promise<Checkout> {
    const root = join(this.#dir, randomUUID());
    const workspace = new Workspace({ root, sandbox: this.#sandbox, seed: this.#seed });
    try {
      const { start } = await workspace.checkOut(fetch, signal);
      return { head: start, workspace, users: 0 };
    } catch (error) {
      await workspace.remove();
      throw error;
    }
  }

  async #removeIfStale(checkout: Checkout): Promise<void> {
    if (checkout !== this.#current && checkout.users === 0) await checkout.workspace.remove();
  }
}
