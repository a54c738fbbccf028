// The figures as the command line and the panel both show them.
import { countInWords } from '../count-in-words.ts';
import { inDollars } from '../usage.ts';
import type { Figures } from './tally.ts';

const notMeasured = '-';

/** Each with the length from which it is used. */
const units = [
  ['d', 86_400, 172_800],
  ['h', 3600, 5400],
  ['min', 60, 90],
] as const;

export function secondsInWords(seconds: number | null): string {
  if (seconds === null) return notMeasured;
  const [name, length] = units.find(([, , from]) => seconds >= from) ?? ['s', 1];
  const amount = seconds / length;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${name}`;
}

export function costPerMergedInWords({ costPerMerged, merged }: Figures): string {
  if (costPerMerged !== null) return inDollars(costPerMerged);
  return merged > 0 ? 'unknown' : notMeasured;
}

export function totalCostInWords({ cost, unpricedTickets: unpriced }: Figures): string {
  if (cost === null) return 'unknown';
  if (unpriced === 0) return inDollars(cost);
  return `at least ${inDollars(cost)}: ${countInWords(unpriced)} ${unpriced === 1 ? 'ticket' : 'tickets'} had an unknown price`;
}

export const roundsInWords = ({ reviewRounds }: Figures): string => reviewRounds?.toFixed(1) ?? notMeasured;

/** Of a table with a row for each group. Times are medians. */
export const figureColumns: readonly (readonly [string, (figures: Figures) => string])[] = [
  ['Requests', ({ requests }) => countInWords(requests)],
  ['Merged', ({ merged }) => countInWords(merged)],
  ['Closed', ({ closed }) => countInWords(closed)],
  ['To ack', ({ timeToAcknowledgement }) => secondsInWords(timeToAcknowledgement.median)],
  ['To PR', ({ timeToPullRequest }) => secondsInWords(timeToPullRequest.median)],
  ['To merge', ({ timeToMerge }) => secondsInWords(timeToMerge.median)],
  ['Rounds', roundsInWords],
  ['Per merge', costPerMergedInWords],
];

export const modelInWords = (model: string | null): string => model ?? 'not recorded';
export const revisionInWords = (revision: number | null): string =>
  revision === null ? 'no turn' : `revision ${revision}`;
