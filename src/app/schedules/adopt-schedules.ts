import { isDeepStrictEqual } from 'node:util';
import { nextTime } from '../../config/cron.ts';
import { isPolled, type Repository } from '../../domain/repository.ts';
import { repositoryOfSchedule, type Schedule } from '../../domain/schedule.ts';
import { allSchedules, removeSchedules, storeSchedule } from '../../ledger/schedules.ts';
import { noteSchedule } from '../access/settings-changes.ts';
import type { AppContext } from '../context.ts';

export const nextDue = (schedule: Schedule, after: number): number =>
  nextTime(schedule, after) ?? Number.MAX_SAFE_INTEGER;

/** Makes these the ledger's schedules. One that is new, or has new times, owes nothing for the past. False if none changed. */
export function adoptSchedules(
  { ledger, redact }: Pick<AppContext, 'ledger' | 'redact'>,
  written: readonly Schedule[],
): Promise<boolean> {
  return ledger.transact(async (tx) => {
    const stored = new Map((await allSchedules(tx.db)).map((row) => [row.id, row]));
    let hasChanged = false;
    for (const { instruction, ...rest } of written) {
      const schedule = { ...rest, instruction: redact(instruction) };
      const { body: before, due_at: owed = Infinity } = stored.get(schedule.id) ?? {};
      stored.delete(schedule.id);
      const hasSameTimes = before?.cron === schedule.cron && before.timezone === schedule.timezone;
      // A clock that was wrong may have left a time that is far off.
      const dueAt = Math.min(hasSameTimes ? owed : Infinity, nextDue(schedule, tx.now));
      if (!isDeepStrictEqual(before, schedule)) {
        hasChanged = true;
        await noteSchedule(tx, schedule.id, schedule);
      }
      await storeSchedule(tx, schedule, dueAt);
    }
    for (const id of stored.keys()) await noteSchedule(tx, id);
    await removeSchedules(tx, [...stored.keys()]);
    return hasChanged || stored.size > 0;
  });
}

export interface ScheduleFault {
  readonly message: string;
  /** Its repository was never seen, so the name is most likely misspelt. */
  readonly isUnknown: boolean;
}

/** The schedules whose repositories are not served. */
export function scheduleFaults(
  schedules: readonly Schedule[],
  known: readonly Repository[],
): ScheduleFault[] {
  return schedules.flatMap((schedule) => {
    const repository = repositoryOfSchedule(schedule, known);
    if (repository && isPolled(repository)) return [];
    const { forge, name } = schedule.repository;
    const why = repository?.state === 'archived' ? 'is archived' : `Steward does not serve on ${forge}`;
    const message =
      `The schedule ${schedule.id} is for ${name}, which ${why}. ` +
      "Correct the name, give Steward's account write access to it, or remove the schedule.";
    return [{ message, isUnknown: !repository }];
  });
}
