import { workflowInfo } from '@temporalio/workflow';

/** Time to continue as new, at the next quiet moment. */
export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > 2000;
}

/**
 * Time to continue as new, whatever that interrupts. Temporal refuses signals, a stop too, at 10,000. Well before
 * that, a replay on a slow machine no longer fits in the 10 seconds of a workflow task.
 */
export function historyIsFull(): boolean {
  return workflowInfo().historyLength > 4000;
}
