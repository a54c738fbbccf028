import pTimeout from 'p-timeout';
import type { ScriptedTurn } from '../test/support/agent/index.ts';

export const moments = {
  turn: 'during a turn',
  answer: "during a model's answer",
  eval: 'during an Eval',
  delivery: 'during a delivery',
  stored: 'between a stored write and its answer',
  start: 'while starting',
  any: 'at any moment',
};

export type Moment = keyof typeof moments;

type AtMoment<Result> = (turn?: ScriptedTurn) => Result;

const longestWait = 180_000;

/** Holds one kill or outage back until the work has reached its moment. */
export class Moments {
  #armed: { moment: Moment; fits: AtMoment<boolean>; strike: AtMoment<Promise<unknown>> } | undefined;

  get awaited() {
    return this.#armed?.moment;
  }

  /** Gives what `strike` gave. */
  strikeAt<Result>(moment: Moment, fits: AtMoment<boolean>, strike: AtMoment<Promise<Result>>) {
    const struck = new Promise<Result>((resolve, reject) => {
      this.#armed = { moment, fits, strike: (turn) => strike(turn).then(resolve, reject) };
    });
    return pTimeout(struck, {
      milliseconds: longestWait,
      message: `Nothing could strike ${moments[moment]}.`,
    });
  }

  /** Called at each moment that something may be waiting for. The caller goes on once that has struck. */
  async reach(moment: Moment, turn?: ScriptedTurn) {
    const armed = this.#armed;
    if (armed?.moment !== moment || turn?.alive() === false || !armed.fits(turn)) return;
    this.#armed = undefined;
    await armed.strike(turn);
  }
}
