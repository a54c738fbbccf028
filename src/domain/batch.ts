// The rules of a batch: one request, made in many repositories, a few at a time.
import { describeApproval } from './approval.ts';
import type { Person } from './person.ts';
import { openPull } from './pulls.ts';
import { stageOf } from './stage.ts';
import type { Ticket } from './ticket.ts';

export const mostInBatch = 500;
/** US dollars. */
export const defaultBatchBudget = 100;
/** Batches wait once the day has cost this part of a daily cap. The rest is for people's own requests. */
export const batchesShareOfDay = 0.75;
/** Of all batches together, so that the router always has room for people. */
export const mostJudgedAtOnce = 2;

const trialSize = 3;
const decidesTrial = 2;
export const failuresInARow = 5;

/** The most urgent first. A member is one repository's part of a batch. */
export const memberStates = [
  'failed',
  'question',
  'approval',
  'review',
  'working',
  'judging',
  'waiting',
  'merged',
  'closed',
  'unchanged',
  'skipped',
  'stopped',
] as const;

export type MemberState = (typeof memberStates)[number];
export type MemberCounts = Readonly<Partial<Record<MemberState, number>>>;

export type BatchState = 'running' | 'paused' | 'finished' | 'stopped';

export type BatchPause = 'trial' | 'failures' | 'budget' | 'unpriced' | 'restored';

/** It is stored as JSON, so a new field is optional or needs a migration. */
export interface RequestBatch {
  readonly id: string;
  readonly title: string;
  readonly pattern: string;
  /** The token that asked, if it came through the API. */
  readonly sender?: Person | undefined;
  /** US dollars. */
  readonly budget: number;
  /** Unlike the default, a budget that a person gave must be able to count the work. */
  readonly isBudgetWritten: boolean;
  readonly state: BatchState;
  readonly pause: BatchPause | null;
  /** How the first few have gone. Null once the rest may begin. */
  readonly trial: { readonly passed: number; readonly failed: number } | null;
  /** Of the latest first outcomes. */
  readonly failures: number;
  /** What the last retry told the workers. */
  readonly retryNote: string;
}

export interface MemberProgress {
  readonly state: MemberState;
  /** The question, the reason for a failure, or the worker's summary where there is no pull request. */
  readonly detail: string | null;
}

export const namesBatch = (written: string): boolean => /^b-\d+$/i.test(written.trim());

export const countInStates = (counts: MemberCounts, ...states: MemberState[]): number =>
  states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);

export function memberProgress(ticket: Ticket): MemberProgress {
  const { outcome, hold, question, approval, awaitsRepository } = ticket;
  if (outcome === 'completed' || outcome === 'dropped')
    return { state: 'unchanged', detail: ticket.report?.summary ?? null };
  if (outcome) return { state: outcome, detail: null };
  if (awaitsRepository) return { state: 'skipped', detail: awaitsRepository };
  const stage = stageOf(ticket);
  if (stage === 'question') return { state: stage, detail: question };
  if (stage === 'approval' && approval) return { state: stage, detail: describeApproval(approval) };
  if (hold?.isOfBatch) return { state: 'waiting', detail: hold.reason };
  if (hold) return { state: hold.until ? 'working' : 'failed', detail: hold.reason };
  const isAtRest = stage === 'review' || (stage === 'idle' && openPull(ticket));
  return { state: isAtRest ? 'review' : 'working', detail: null };
}

/** Nothing for a state that shows neither that the request works nor that it does not. */
export function memberVerdict(state: MemberState): 'passed' | 'failed' | undefined {
  if (state === 'failed') return 'failed';
  return ['review', 'merged', 'closed', 'unchanged'].includes(state) ? 'passed' : undefined;
}

export const hasFailedTrial = ({ trial }: Pick<RequestBatch, 'trial'>): boolean =>
  trial !== null && trial.failed >= decidesTrial;

/** Takes in a member's first outcome. Later ones do not count, or a few hopeless repositories would pause every retry. */
export function afterVerdict(batch: RequestBatch, verdict: 'passed' | 'failed'): RequestBatch {
  const failures = verdict === 'failed' ? batch.failures + 1 : 0;
  const trial = batch.trial && { ...batch.trial, [verdict]: batch.trial[verdict] + 1 };
  const pause = hasFailedTrial({ trial }) ? 'trial' : failures >= failuresInARow ? 'failures' : batch.pause;
  return { ...batch, failures, pause, trial: trial && trial.passed < decidesTrial ? trial : null };
}

/** How many more may begin now. `slots` is how many the batches may hold, and one more waits ready for the next. */
export function roomIn({ trial }: RequestBatch, counts: MemberCounts, slots: number): number {
  const inHand = countInStates(counts, 'judging', 'working');
  const undecided = inHand + countInStates(counts, 'question', 'approval');
  const inTrial = trial ? trialSize - trial.passed - trial.failed - undecided : Infinity;
  return Math.max(0, Math.min(inTrial, slots + 1 - inHand));
}

/** A pause only keeps members from beginning, so it does not show while none waits. */
export function batchState({ state, pause }: RequestBatch, counts: MemberCounts): BatchState {
  if (state === 'stopped') return state;
  if (pause && countInStates(counts, 'waiting') > 0) return 'paused';
  return countInStates(counts, 'waiting', 'judging', 'working') > 0 ? 'running' : 'finished';
}

export const awaitsPerson = (counts: MemberCounts): boolean =>
  countInStates(counts, 'failed', 'question', 'approval', 'review') > 0;

/** Something is still to be done, by Steward or by a person. */
export const isOpen = ({ state }: RequestBatch, counts: MemberCounts): boolean =>
  state !== 'stopped' && (state !== 'finished' || awaitsPerson(counts));
