import { condition, defineSignal, setHandler } from '@temporalio/workflow';

const wake = defineSignal('wake');

/** The one signal of a workflow that finds its work in the ledger. */
export class WakeSignal {
  #rung = false;

  constructor() {
    setHandler(wake, () => this.ring());
  }

  /** Since the last `reset`. */
  get hasRung(): boolean {
    return this.#rung;
  }

  ring(): void {
    this.#rung = true;
  }

  /** Called before each look at the ledger, so that a ring during the look is not lost. */
  reset(): void {
    this.#rung = false;
  }

  async wait(milliseconds: number, summary: string): Promise<void> {
    if (milliseconds > 0 && !this.#rung) await condition(() => this.#rung, milliseconds, { summary });
  }
}
