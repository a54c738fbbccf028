import { readFile, rm, writeFile } from 'node:fs/promises';
import { z } from 'zod';

const reading = z.object({ session: z.string(), total: z.number() });

type CostReading = z.infer<typeof reading>;

/** Agents report a running total for the session. This file remembers where it stood after the last turn. */
export class CostMeter {
  readonly #file: string;
  #last: CostReading | undefined;
  #isVolatile = false;

  constructor(file: string) {
    this.#file = file;
  }

  /** With `isVolatile`, the agent loses its total unless it exits by itself. */
  async start(isVolatile: boolean): Promise<void> {
    this.#last = await readFile(this.#file, 'utf8')
      .then((text) => reading.parse(JSON.parse(text)))
      .catch(() => undefined);
    this.#isVolatile = isVolatile;
    if (isVolatile) await rm(this.#file, { force: true });
  }

  /** Charges what was added since the last charge. What a crash or a failed `charge` leaves goes to the next turn. */
  async finish(
    now: CostReading | undefined,
    exited: boolean,
    charge: (cost: number) => Promise<void>,
  ): Promise<void> {
    try {
      const cost = now ? this.#added(now) : 0;
      if (cost > 0) await charge(cost);
      this.#last = now ?? this.#last;
    } finally {
      if (this.#last && (exited || !this.#isVolatile))
        await writeFile(this.#file, JSON.stringify(this.#last));
    }
  }

  #added({ session, total }: CostReading): number {
    const last = this.#last;
    // A total that fell has started again from zero.
    return last?.session === session && last.total <= total ? total - last.total : total;
  }
}
