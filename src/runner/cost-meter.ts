import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { z } from 'zod';

const reading = z.object({
  session: z.string(),
  total: z.number(),
  /** A charge for the cost above `from`, which control may or may not have got. */
  unconfirmed: z.object({ id: z.string(), from: z.number() }).optional(),
});

type CostReading = z.infer<typeof reading>;

/** An agent outside the gateway reports a running total for its session. This file remembers where that stood. */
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

  /** Charges what was added since the last charge. One that failed is made again by the next turn, under the same id. */
  async finish(
    now: Pick<CostReading, 'session' | 'total'> | undefined,
    exited: boolean,
    charge: (cost: number, id: string) => Promise<void>,
  ): Promise<void> {
    const save = async (state: CostReading | undefined): Promise<void> => {
      if (state && (exited || !this.#isVolatile)) await writeFile(this.#file, JSON.stringify(state));
    };
    if (!now) return save(this.#last);
    // A total that fell has started again from zero.
    const last =
      this.#last?.session === now.session && this.#last.total <= now.total ? this.#last : undefined;
    const unconfirmed = last?.unconfirmed ?? { id: randomUUID(), from: last?.total ?? 0 };
    await save({ ...now, unconfirmed });
    if (now.total > unconfirmed.from) await charge(now.total - unconfirmed.from, unconfirmed.id);
    await save(now);
  }
}
