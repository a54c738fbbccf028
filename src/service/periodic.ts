import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../domain/message-of.ts';

export interface Chore {
  /** For the log: "Could not NAME". */
  readonly name: string;
  /** Milliseconds before each round. */
  readonly interval: number;
  /** The first round does not wait. */
  readonly atOnce?: boolean;
  run(): Promise<void>;
}

/** Repeats each chore until it is closed. These are not workflows, since an idle Steward should cost Temporal nothing. */
export function runPeriodically(chores: readonly Chore[], log: Logger): { close(): Promise<void> } {
  const closing = new AbortController();
  const { signal } = closing;
  const loops = chores.map(async (chore) => {
    for (
      let wait = chore.atOnce ? 0 : chore.interval;
      await sleep(wait, true, { signal }).catch(() => false);
      wait = chore.interval
    ) {
      await chore.run().catch((error: unknown) => log.warn(`Could not ${chore.name}: ${messageOf(error)}`));
    }
  });
  return {
    async close() {
      closing.abort();
      // A round may be waiting for a server that is down, and all that it does is done again after the next start.
      await Promise.race([Promise.all(loops), sleep(2000, undefined, { ref: false })]);
    },
  };
}
