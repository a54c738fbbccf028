import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Sandbox } from './sandbox/sandbox.ts';
import { Workspace, type Fetch } from './workspace/index.ts';

interface Checkout {
  readonly head: string;
  readonly workspace: Workspace;
  users: number;
}

/** The default branch for Evals to read. A checkout is shared while the head stands, and never changes under one. */
export class SharedCheckout {
  readonly #dir: string;
  readonly #sandbox: Sandbox;
  #current: Checkout | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(dir: string, sandbox: Sandbox) {
    this.#dir = dir;
    this.#sandbox = sandbox;
  }

  async use<T>(fetch: Fetch, signal: AbortSignal, work: (repo: string) => Promise<T>): Promise<T> {
    const taking = this.#queue.then(() => this.#take(fetch, signal));
    this.#queue = taking.catch(() => undefined);
    const checkout = await taking;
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
      const { start, bundle } = await fetch([previous.head]);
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
    const workspace = new Workspace({ root: join(this.#dir, randomUUID()), sandbox: this.#sandbox });
    try {
      const commits = await fetch([]);
      await workspace.checkOut(commits, signal);
      return { head: commits.start, workspace, users: 0 };
    } catch (error) {
      await workspace.remove();
      throw error;
    }
  }

  async #removeIfStale(checkout: Checkout): Promise<void> {
    if (checkout !== this.#current && checkout.users === 0) await checkout.workspace.remove();
  }
}
