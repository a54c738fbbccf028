import { type CalendarSpec, DAYS_OF_WEEK, MONTHS, type ScheduleSpec } from '@temporalio/client';
import { cronFields } from '../config/cron.ts';
import type { CronTiming } from '../domain/schedule.ts';

/** Not the line itself: Temporal wants both its day and its weekday to fit, where cron takes either. */
export function toScheduleSpec(timing: CronTiming): ScheduleSpec {
  const { minutes, hours, days, months, weekdays } = cronFields(timing.cron);
  const common: CalendarSpec = {
    comment: timing.cron,
    minute: [...minutes],
    hour: hours.length === 24 ? '*' : [...hours],
    month: months.length === 12 ? '*' : MONTHS.filter((_, index) => months.includes(index + 1)),
  };
  const byDay: CalendarSpec[] = [
    ...(days ? [{ ...common, dayOfMonth: [...days] }] : []),
    ...(weekdays ? [{ ...common, dayOfWeek: DAYS_OF_WEEK.filter((_, day) => weekdays.includes(day)) }] : []),
  ];
  return { timezone: timing.timezone, calendars: byDay.length > 0 ? byDay : [common] };
}
