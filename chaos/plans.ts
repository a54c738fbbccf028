import type { Kill, Moment } from './killer.ts';

export interface Plan {
  readonly tickets: number;
  readonly kills: readonly Kill[];
  /** After so many kills a backup is taken, and after so many more it is restored. */
  readonly backUpAfter: number;
  readonly restoreAfter: number;
}

function kills(counts: Record<Kill['victim'], Partial<Record<Moment, number>>>) {
  return Object.entries(counts).flatMap(([victim, byMoment]) =>
    Object.entries(byMoment).flatMap(([moment, count]): Kill[] => Array(count).fill({ victim, moment })),
  );
}

export const full: Plan = {
  tickets: 50,
  backUpAfter: 35,
  restoreAfter: 55,
  kills: kills({
    service: { stored: 20, turn: 10, delivery: 4, eval: 1, start: 1, any: 1 },
    // An Eval has three tries.
    agent: { turn: 42, eval: 2 },
    Temporal: { turn: 6, delivery: 4, stored: 4, any: 4 },
  }),
};

export const short: Plan = {
  tickets: 5,
  backUpAfter: 1,
  restoreAfter: 6,
  kills: kills({ service: { stored: 2, turn: 1, delivery: 1 }, agent: { turn: 2 }, Temporal: { turn: 1 } }),
};
