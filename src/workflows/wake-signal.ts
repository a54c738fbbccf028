import { condition, defineSignal, setHandler } from '@temporalio/workflow';

const wake = defineSignal('wake');

/** More work often follows, and a signal is cheaper than a new run. */
const linger = 3000;

/** The one signal of a workflow that finds its work in the ledger. */
export class WakeSignal {
  #rung = false;

  constructor() {
    setHandler(wake, () => this.ring());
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

  /** With nothing left to do: whether more came in the next few seconds. */
  async ringsSoon(): Promise<boolean> {
    await this.wait(linger, 'Linger');
    return this.#rung;
  }
}
