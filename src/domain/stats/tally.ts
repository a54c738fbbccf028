import type { RepositoryKey } from '../repository.ts';
import { addDurations, type Durations, type DurationSummary, summariseDurations } from './durations.ts';

const counts = [
  'requests',
  'pullRequests',
  'merged',
  'closed',
  'reviewRounds',
  // Costs are in millionths of a dollar, so that taking a ticket out of a sum leaves no remainder.
  'cost',
  'unpriced',
  // These two leave out the tickets that are `unpriced`.
  'pricedCost',
  'pricedMerged',
] as const;
const times = ['toAcknowledgement', 'toPullRequest', 'toMerge'] as const;

/** What one ticket or many come to, in a form that can be added up. It is stored as JSON. */
export type Tally = Record<(typeof counts)[number], number> & Record<(typeof times)[number], Durations>;

/** What a ticket adds to the totals, and to which. */
export interface TicketStats {
  readonly day: number;
  readonly repository: RepositoryKey;
  /** Sorted. */
  readonly models: readonly string[];
  readonly revision: number | null;
  readonly tally: Tally;
}

/** docs/stats.md defines each. */
export interface Figures {
  readonly requests: number;
  readonly pullRequests: number;
  readonly merged: number;
  readonly closed: number;
  readonly timeToAcknowledgement: DurationSummary;
  readonly timeToPullRequest: DurationSummary;
  readonly timeToMerge: DurationSummary;
  readonly reviewRounds: number | null;
  readonly cost: number | null;
  readonly costPerMerged: number | null;
  readonly unpricedTickets: number;
}

export const emptyTally = (): Tally => ({
  ...{ requests: 0, pullRequests: 0, merged: 0, closed: 0, reviewRounds: 0 },
  ...{ cost: 0, unpriced: 0, pricedCost: 0, pricedMerged: 0 },
  ...{ toAcknowledgement: {}, toPullRequest: {}, toMerge: {} },
});

export function addTally(sum: Tally, part: Tally, sign: 1 | -1 = 1): Tally {
  for (const name of counts) sum[name] += sign * part[name];
  for (const name of times) addDurations(sum[name], part[name], sign);
  return sum;
}

export function sumsBy<Total extends { readonly tally: Tally }, Key>(
  totals: readonly Total[],
  keyOf: (total: Total) => Key,
): Map<Key, Tally> {
  const sums = new Map<Key, Tally>();
  for (const total of totals) {
    const key = keyOf(total);
    sums.set(key, addTally(sums.get(key) ?? emptyTally(), total.tally));
  }
  return sums;
}

export function tallyFigures(tally: Tally): Figures {
  const { requests, pullRequests, merged, closed, cost, unpriced, pricedCost, pricedMerged } = tally;
  return {
    ...{ requests, pullRequests, merged, closed },
    timeToAcknowledgement: summariseDurations(tally.toAcknowledgement),
    timeToPullRequest: summariseDurations(tally.toPullRequest),
    timeToMerge: summariseDurations(tally.toMerge),
    reviewRounds: merged > 0 ? Math.round((100 * tally.reviewRounds) / merged) / 100 : null,
    cost: unpriced > 0 && cost === 0 ? null : cost / 1e6,
    costPerMerged: pricedMerged > 0 ? Math.round(pricedCost / pricedMerged) / 1e6 : null,
    unpricedTickets: unpriced,
  };
}
