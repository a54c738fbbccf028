import type { Kill, Moment } from './killer.ts';

export interface Plan {
  readonly tickets: number;
  readonly kills: readonly Kill[];
  /** After so many kills a backup is taken, and after so many more it is restored. */
  readonly backUpAfter: number;
  readonly restoreAfter: number;
  /** By the number of kills after which it starts, each batch's pattern. None lies between the backup and the restore. */
  readonly batches: Readonly<Record<number, string>>;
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
  batches: { 0: 'acme/*', 20: 'acme/*', 34: 'acme/*', 35: 'acme/*', 60: 'acme/*' },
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
  batches: { 0: 'acme/*' },
  kills: kills({ service: { stored: 2, turn: 1, delivery: 1 }, agent: { turn: 2 }, Temporal: { turn: 1 } }),
};
