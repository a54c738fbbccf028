import {
  type BatchPause,
  batchesShareOfDay,
  countInStates,
  failuresInARow,
  type MemberCounts,
  memberStates,
  type MemberState,
  type RequestBatch,
} from './batch.ts';
import { describeCost, inDollars, type Usage } from './usage.ts';

export const memberWords: Record<MemberState, string> = {
  failed: 'failed',
  question: 'asking',
  approval: 'awaiting approval',
  review: 'in review',
  working: 'working',
  judging: 'starting',
  waiting: 'waiting',
  merged: 'merged',
  closed: 'closed',
  unchanged: 'unchanged',
  skipped: 'skipped',
  stopped: 'stopped',
};

export const describeCounts = (counts: MemberCounts): string =>
  memberStates
    .flatMap((state) => (counts[state] ? [`${counts[state]} ${memberWords[state]}`] : []))
    .join(', ');

export const describeSpending = (batch: Usage & { readonly budget: number }): string =>
  `${describeCost(batch) || inDollars(0)}, of a budget of ${inDollars(batch.budget)}`;

export function describeRetry(id: string, retried: number, budget: number | undefined): string {
  const done =
    retried === 0
      ? `${id} goes on.`
      : `Retrying ${id} in the ${retried === 1 ? 'repository' : `${retried} repositories`} where it failed.`;
  return budget === undefined ? done : `${done} Its budget is now ${inDollars(budget)}.`;
}

/** With what to do about it. Null unless it is paused. */
export function whyPaused({ id, state, pause, budget }: RequestBatch): string | null {
  const retry = `run: steward retry ${id}`;
  const causes: Record<BatchPause, string> = {
    trial: `it failed in the first repositories that it tried. Mend the cause, then ${retry}`,
    failures: `it failed in ${failuresInARow} repositories in a row. Mend the cause, then ${retry}`,
    budget: `it has reached its budget of ${inDollars(budget)}. To raise that, ${retry} --budget DOLLARS`,
    unpriced: `the cost of its model is unknown, so its budget limits nothing. To go on all the same, ${retry}`,
    restored: `the ledger was restored from a backup. If it is still wanted, ${retry}`,
  };
  return state === 'paused' && pause ? `${id} is paused, since ${causes[pause]}` : null;
}

/** Null unless the trial can be decided only after a person has acted. */
export function whyTrialWaits({ state, trial }: RequestBatch, counts: MemberCounts): string | null {
  const isStill =
    countInStates(counts, 'judging', 'working') === 0 && countInStates(counts, 'question', 'approval') > 0;
  return state === 'running' && trial && isStill
    ? 'The rest begin once the first repositories have gone well. Answer or approve their tickets.'
    : null;
}

export const batchBudgetReached = (batch: string, limit: number): string =>
  `This ticket is part of ${batch}, which has reached its budget of ${inDollars(limit)}. ` +
  'The work so far is kept, and goes on when my operator raises the budget.';

export const batchesShareReached = (spent: number): string =>
  `Today's work has cost ${inDollars(spent)}. Batches wait from ${batchesShareOfDay * 100}% of the daily cost cap ` +
  "(`budgets.dailyCost`), so that the rest is left for people's own requests.";
