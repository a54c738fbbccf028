import { isNearClockChange, nextTime } from '../../config/cron.ts';
import { operatorBy } from '../../domain/audit.ts';
import type { CronTiming } from '../../domain/schedule.ts';
import type { AppContext } from '../context.ts';
import { Refusal } from '../queries/refusal.ts';
import { fireIfDue, runSchedule } from './fire.ts';

/** Temporal has started a schedule's workflow for this time. */
export async function answerTemporal(
  { ledger }: Pick<AppContext, 'ledger'>,
  id: string,
  timing: CronTiming,
  at: number,
): Promise<string> {
  if (isByClock(timing, at)) return fireIfDue(ledger, id, { at });
  try {
    return `Fired as ${await runSchedule({ ledger, actor: operatorBy('temporal') }, id, at)}`;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/**
 * Temporal does not say whether a person has triggered a schedule, so its time must tell. Around a change of the clocks
 * it also starts at whole minutes that the line does not have: at 02:45 in Berlin, for a line that says 01:45.
 */
function isByClock(timing: CronTiming, at: number): boolean {
  return at % 60_000 === 0 && (nextTime(timing, at - 1) === at || isNearClockChange(timing.timezone, at));
}
