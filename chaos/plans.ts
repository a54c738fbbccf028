import type { Dice } from './dice.ts';
import type { Kill } from './killer.ts';
import type { Moment } from './moments.ts';
import type { OutageName } from './outages/index.ts';

/** What happens between kills. */
export type Interlude = 'batch' | 'backup' | 'restore' | OutageName;

export interface Plan {
  /** The least number of requests. A kill that finds no work to strike gets a further one. */
  readonly tickets: number;
  /** Of the service, and of each runner by its name. */
  readonly slots: Readonly<Record<string, number>>;
  readonly kills: readonly Kill[];
  /** In order, each after so many kills. No batch starts between the backup and the restore. */
  readonly interludes: readonly { after: number; what: Interlude }[];
  /** Each fault of the forge and of Slack must strike. A short run has too few posts for that. */
  readonly needsEveryFault: boolean;
}

type Mix = Record<Kill['victim'], Partial<Record<Moment, number>>>;

/** Of a hundred kills. One while starting counts as two. */
const mix: Mix = {
  service: { stored: 15, turn: 6, answer: 2, delivery: 3, eval: 1, start: 1, any: 1 },
  runner: { turn: 8, answer: 2, delivery: 1, start: 1, any: 1 },
  agent: { turn: 36, answer: 6 },
  Temporal: { turn: 5, delivery: 3, stored: 3, any: 3 },
};

const countOf = ({ moment }: Kill) => (moment === 'start' ? 2 : 1);

/** Each victim and moment comes once before any comes twice, and then they keep their shares. */
function killsOf(shares: Mix, wanted: number) {
  const ranked = Object.entries(shares).flatMap(([victim, byMoment]) =>
    Object.entries(byMoment).flatMap(([moment, share]) =>
      Array.from({ length: wanted }, (_, index) => ({
        kill: { victim, moment } as Kill,
        rank: index / share,
      })),
    ),
  );
  const kills: Kill[] = [];
  let left = wanted;
  for (const { kill } of ranked.sort((a, b) => a.rank - b.rank)) {
    if (countOf(kill) > left) continue;
    kills.push(kill);
    left -= countOf(kill);
  }
  return kills;
}

export function partOf(kills: number, outages: readonly OutageName[], dice: Dice): Plan {
  const at = (share: number, what: Interlude) => ({ after: Math.round(share * kills), what });
  const batches = (kills < 50 ? [0.35] : [0, 0.2, 0.35, 0.6]).map((share) => at(share, 'batch'));
  const interludes = [
    ...batches,
    at(0.35, 'backup'),
    at(0.55, 'restore'),
    ...outages.map((what) => ({ after: dice.below(kills), what })),
  ];
  return {
    tickets: Math.max(5, Math.round(0.35 * kills)),
    slots: { service: 1, north: 1, south: 1 },
    kills: dice.shuffled(killsOf(mix, kills)),
    interludes: interludes.sort((a, b) => a.after - b.after),
    needsEveryFault: true,
  };
}

export function shortRun(dice: Dice): Plan {
  const few = {
    service: { stored: 2, turn: 1, delivery: 1 },
    runner: { turn: 1 },
    agent: { turn: 1, answer: 1 },
    Temporal: { turn: 1 },
  };
  return {
    tickets: 5,
    slots: { service: 2, north: 2 },
    kills: dice.shuffled(killsOf(few, 8)),
    interludes: [
      { after: 0, what: 'batch' },
      { after: 1, what: 'backup' },
      { after: 6, what: 'restore' },
    ],
    needsEveryFault: false,
  };
}
