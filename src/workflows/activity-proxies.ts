// How workflows call activities. Each call has a summary, which labels it in the Temporal UI.
import {
  ActivityCancellationType,
  type ActivityInterfaceFor,
  type ActivityOptions,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { ControlActivities } from '../activities/control.ts';
import type { EvalActivities } from '../activities/evals.ts';
import type { RunnerActivities } from '../activities/runner.ts';
import { evalQueue, runnerQueue } from '../domain/workflow-ids.ts';

/** Heartbeats tell whether an activity lives, and the budgets bound its work, so Temporal's own limit is far off. */
const unhurried = { startToCloseTimeout: '30 days', heartbeatTimeout: '10s' } as const;
const withBackOff = { initialInterval: '1s', maximumInterval: '1m' } as const;

type LedgerActivities = Pick<
  ControlActivities,
  'routeKnown' | 'syncTicket' | 'takeOver' | 'record' | 'nextReceipt'
>;

/** Short work that touches only the ledger. */
export function local(summary: string): LedgerActivities {
  return proxyLocalActivities<LedgerActivities>({
    summary,
    startToCloseTimeout: '1m',
    retry: { initialInterval: '200ms', maximumInterval: '5s' },
  });
}

/** Short work that calls the network, or needs a label: the UI's timeline shows none for a local activity. */
export function brief(summary: string): ActivityInterfaceFor<ControlActivities> {
  return proxyActivities<ControlActivities>({
    summary,
    startToCloseTimeout: '8s',
    retry: { initialInterval: '200ms', maximumInterval: '5s' },
  });
}

/** Work that talks to a source or the remote. A write that was called off is waited for, since it may land. */
export function control(summary: string): ActivityInterfaceFor<ControlActivities> {
  return proxyActivities<ControlActivities>({
    summary,
    ...unhurried,
    retry: withBackOff,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** It runs all day, so its heartbeats are rare. */
export function polling(summary: string): Pick<ControlActivities, 'poll'> {
  return proxyActivities<ControlActivities>({
    summary,
    ...unhurried,
    heartbeatTimeout: '45s',
    retry: withBackOff,
  });
}

export function router(summary: string): ActivityInterfaceFor<EvalActivities> {
  return proxyActivities<EvalActivities>({
    summary,
    ...unhurried,
    taskQueue: evalQueue(workflowInfo().taskQueue),
    retry: withBackOff,
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  });
}

/** Nothing waits for a cancelled turn: the runner kills and reaps it before it does anything else for the ticket. */
export function runner(
  name: string,
  summary: string,
  options: Pick<ActivityOptions, 'retry' | 'scheduleToCloseTimeout'> = {},
): ActivityInterfaceFor<RunnerActivities> {
  return proxyActivities<RunnerActivities>({
    summary,
    ...unhurried,
    heartbeatTimeout: '15s',
    taskQueue: runnerQueue(workflowInfo().taskQueue, name),
    retry: withBackOff,
    cancellationType: ActivityCancellationType.TRY_CANCEL,
    ...options,
  });
}
