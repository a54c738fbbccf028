// When a cron line fires. The library steps through the readings of a wall clock, which are held as if they were UTC.
// What a reading means on a day when the clocks change is decided here.
import { Cron, CronPattern } from 'croner';
import { LRUCache } from 'lru-cache';
import type { CronTiming } from '../domain/schedule.ts';

const minute = 60_000;
const day = 24 * 60 * minute;

/** Months count from 1, and weekdays from Sunday's 0. Where both kinds of day are given, either is enough. */
export interface CronFields {
  readonly minutes: readonly number[];
  readonly hours: readonly number[];
  readonly days?: readonly number[];
  readonly months: readonly number[];
  readonly weekdays?: readonly number[];
}

/** Throws if the line cannot be read. */
export function cronFields(cron: string): CronFields {
  const pattern = new CronPattern(cron);
  const chosen = (flags: readonly number[], first = 0): number[] =>
    flags.flatMap((flag, index) => (flag ? [first + index] : []));
  return {
    minutes: chosen(pattern.minute),
    hours: chosen(pattern.hour),
    months: chosen(pattern.month, 1),
    ...(!pattern.starDOM && { days: chosen(pattern.day, 1) }),
    ...(!pattern.starDOW && { weekdays: chosen(pattern.dayOfWeek) }),
  };
}

function* readingsAfter(cron: string, start: number): Generator<number, void> {
  const steps = new Cron(cron, { utcOffset: 0 });
  for (let next = steps.nextRun(new Date(start)); next; next = steps.nextRun(next)) yield next.getTime();
}

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 200,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
});

/** How far the zone's clocks are ahead of UTC. */
function offsetAt(timezone: string, time: number): number {
  const [, sign = '+', hours = 0, minutes = 0] =
    /GMT([+-])(\d\d):(\d\d)/.exec(formats.memo(timezone).format(time)) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * minute;
}

const offsetsAround = (timezone: string, time: number): [before: number, after: number] => [
  offsetAt(timezone, time - day),
  offsetAt(timezone, time + day),
];

/**
 * A reading that the clocks jump over counts as if they had not jumped yet: 02:30 is 03:30. One that they show twice
 * counts the first time, unless the line runs in every hour.
 */
function instantsAtClockReading(reading: number, timezone: string, isHourly: boolean): number[] {
  const [before, after] = offsetsAround(timezone, reading);
  if (before === after) return [reading - before];
  const shown = [before, after].filter((offset) => offsetAt(timezone, reading - offset) === offset);
  const offsets = shown.length === 0 ? [before] : isHourly ? shown : shown.slice(0, 1);
  return offsets.map((offset) => reading - offset);
}

/** Nothing for a line that never fires. */
export function nextTime({ cron, timezone }: CronTiming, after: number): number | undefined {
  const isHourly = cronFields(cron).hours.length === 24;
  let first: number | undefined;
  // Around a change of the clocks, a later reading can be an earlier time.
  for (const reading of readingsAfter(cron, after + Math.min(...offsetsAround(timezone, after)))) {
    if (first !== undefined && reading > first + Math.max(...offsetsAround(timezone, first))) break;
    for (const time of instantsAtClockReading(reading, timezone, isHourly))
      if (time > after) first = Math.min(time, first ?? time);
  }
  return first;
}

/** The last time up to `now`, of which `earliest` is one. It looks back ever further, so a long downtime costs little. */
export function latestTime(timing: CronTiming, earliest: number, now: number): number {
  let latest = earliest;
  for (let span = minute; latest === earliest && span < 2 * (now - earliest); span *= 2) {
    const from = Math.max(earliest, now - span);
    for (let next = nextTime(timing, from); next !== undefined && next <= now; next = nextTime(timing, next))
      latest = next;
  }
  return latest;
}

export function isNearClockChange(timezone: string, time: number): boolean {
  return offsetAt(timezone, time - 2 * day) !== offsetAt(timezone, time + 2 * day);
}

/** In minutes, within a day or over midnight. */
export function shortestGap(cron: string): number {
  const { hours, minutes } = cronFields(cron);
  const ofDay = hours.flatMap((hour) => minutes.map((past) => hour * 60 + past));
  const following = [...ofDay.slice(1), (ofDay[0] ?? 0) + 24 * 60];
  return Math.min(...following.map((next, index) => next - (ofDay[index] ?? 0)));
}
