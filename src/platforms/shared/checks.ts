import type { MergeFacts } from '../forge.ts';

/** A cancelled run, or one that waits for a person, is `undecided`: nothing to mend, and not a pass. */
export type CheckState = 'passed' | 'failed' | 'running' | 'undecided';

export const checkStates: Readonly<Record<string, CheckState>> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
  startup_failure: 'failed',
  pending: 'running',
};

/** The newest run of a check, a commit status or an Actions workflow. */
export interface Check {
  /** Differs for each run and each attempt. */
  readonly run: string;
  readonly name: string;
  readonly state: CheckState;
  /** When it took the code that it tests. */
  readonly began: number;
  /** A push started it, so it tested the commit alone, with no base. */
  readonly isOfPush?: boolean;
  readonly at: number;
  readonly url: string;
  readonly description: string;
  /** The Actions job or workflow run that has its log. */
  readonly job?: number;
  readonly workflowRun?: number;
}

export interface CommitStatus {
  readonly id: number;
  readonly context: string;
  readonly state: string;
  readonly description: string;
  readonly target_url: string;
  readonly updated_at: number;
}

/** A result began with the first `pending` that led to it, where the list has one. A job may post several as it goes. */
export function standingStatuses(statuses: readonly CommitStatus[]): Check[] {
  const byContext = new Map<string, Check>();
  for (const status of statuses.toSorted((a, b) => a.id - b.id)) {
    const context = status.context.toLowerCase();
    const before = byContext.get(context);
    byContext.set(context, {
      run: `status ${status.id}`,
      name: status.context,
      state: checkStates[status.state] ?? 'undecided',
      began: before?.state === 'running' ? before.began : status.updated_at,
      at: status.updated_at,
      url: status.target_url,
      description: status.description,
    });
  }
  return [...byContext.values()];
}

/** A check that began in the very second of the change may have had either base. */
export function haveTestedBase(checks: readonly Check[], changedAt: number): boolean {
  const earlier = checks.filter(({ began }) => began <= changedAt);
  return earlier.length < checks.length && earlier.every(({ isOfPush }) => isOfPush);
}

/** Checks that have only just finished are still `pending`, since one often starts the next. */
export function ciVerdict(checks: readonly Check[], now: number, ciSettle: number): MergeFacts['ci'] {
  if (checks.length === 0) return 'none';
  if (isBusy(checks, now, ciSettle)) return 'pending';
  if (checks.some(({ state }) => state === 'failed')) return 'failed';
  return checks.every(({ state }) => state === 'passed') ? 'passed' : 'pending';
}

export function isBusy(checks: readonly Check[], now: number, ciSettle: number): boolean {
  return checks.some(({ state, at }) => state === 'running' || Math.max(0, now - at) * 1000 < ciSettle);
}
