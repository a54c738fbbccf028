import { readFile, rm, writeFile } from 'node:fs/promises';
import { z } from 'zod';

const reading = z.object({ session: z.string(), total: z.number() });

export type CostReading = z.infer<typeof reading>;

/** Agents report a running total for the session. This file remembers where it stood after the last turn. */
export class CostMeter {
  readonly #file: string;
  #last: CostReading | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  /** With `volatile`, the total is taken to be lost unless `save` follows. */
  async start(volatile: boolean): Promise<void> {
    this.#last = await readFile(this.#file, 'utf8')
      .then((text) => reading.parse(JSON.parse(text)))
      .catch(() => undefined);
    if (volatile) await rm(this.#file, { force: true });
  }

  /** What was added since the last turn that reported, so what a crashed turn spent is charged to the next. */
  added({ session, total }: CostReading): number {
    const last = this.#last;
    // A total that fell has started again from zero.
    return last?.session === session && last.total <= total ? total - last.total : total;
  }

  async save(now = this.#last): Promise<void> {
    if (now) await writeFile(this.#file, JSON.stringify(now));
  }
}
