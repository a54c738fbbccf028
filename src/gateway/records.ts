import { once } from 'node:events';
import { setImmediate as afterPendingWrites } from 'node:timers/promises';
import pRetry from 'p-retry';
import { messageOf } from '../domain/message-of.ts';
import type { Meter, ModelRequest } from '../domain/usage.ts';

/** The ledger's disk is full, or another process holds its lock. */
const isFullOrLocked = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && /^SQLITE_(FULL|IOERR|BUSY)/.test(String(error.code));

const untilStored = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, unref: true };

/** Gives one token's records to its meter. The money is spent, so one that the ledger cannot take yet is kept until it can. */
export class Records {
  readonly #meter: Meter;
  readonly #warn: (message: string) => void;
  #given: Promise<unknown> = Promise.resolve();
  #kept: Promise<unknown> | undefined;

  constructor(meter: Meter, warn: (message: string) => void) {
    this.#meter = meter;
    this.#warn = warn;
  }

  /** One at a time, so that an estimate never overtakes the record that replaces it. */
  add(request: ModelRequest): void {
    this.#given = this.#given
      // The ledger blocks while it waits for the disk, and would hold up the answer's last bytes.
      .then(() => afterPendingWrites())
      .then(async () => (this.#kept ? this.#keep(request) : void (await this.#meter.record(request))))
      .catch((error: unknown) => {
        if (!isFullOrLocked(error)) return this.#giveUp(error);
        this.#warn(`A model request cannot be recorded yet: ${messageOf(error)}`);
        this.#keep(request);
      });
  }

  /** Returns once each record so far is stored or kept. */
  async given(): Promise<void> {
    await this.#given;
  }

  /** Returns once none is kept either, or nobody waits any more. */
  async stored(calledOff: AbortSignal): Promise<void> {
    await this.#given;
    while (this.#kept && !calledOff.aborted) await Promise.race([this.#kept, once(calledOff, 'abort')]);
  }

  #keep(request: ModelRequest): void {
    const store = (): Promise<unknown> =>
      pRetry(() => this.#meter.record(request), {
        ...untilStored,
        shouldRetry: ({ error }) => isFullOrLocked(error),
      });
    const kept: Promise<unknown> = (this.#kept ?? Promise.resolve())
      .then(store)
      .catch((error: unknown) => this.#giveUp(error))
      .finally(() => {
        if (this.#kept === kept) this.#kept = undefined;
      });
    this.#kept = kept;
  }

  #giveUp(error: unknown): void {
    this.#warn(`A model request was not recorded: ${messageOf(error)}`);
  }
}
