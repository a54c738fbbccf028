import { workflowInfo } from '@temporalio/workflow';
import type { CronTiming } from '../domain/schedule.ts';
import { brief } from './activity-proxies.ts';

/** What a Temporal Schedule starts. It hands the time to the ledger, and returns what came of that. */
export function firing(schedule: string, timing: CronTiming): Promise<string> {
  const { typedSearchAttributes, startTime } = workflowInfo();
  const scheduled = typedSearchAttributes.get({ name: 'TemporalScheduledStartTime', type: 'DATETIME' });
  return brief(`Fire ${schedule}`).fire(schedule, timing, (scheduled ?? startTime).getTime());
}
