// Stats count in UTC days, numbered from a Monday so that every run of seven is a week.
import { isoTime } from '../time.ts';

const dayLength = 86_400_000;
/** 1 January 1970 was a Thursday. */
const sinceMonday = 3;

export const dayOf = (time: number): number => Math.floor(time / dayLength) + sinceMonday;
export const dateOf = (day: number): string => isoTime((day - sinceMonday) * dayLength).slice(0, 10);

/** Nothing unless it is written as 2026-03-31, and the calendar has it. */
export function dayNamed(date: string): number | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) : NaN;
  return time >= 0 && dateOf(dayOf(time)) === date ? dayOf(time) : undefined;
}

export interface DaySpan {
  readonly start: number;
  readonly days: number;
}

/** Totals are kept for spans of these lengths, each starting on a multiple of its length. Longest first. */
const keptLengths = [364, 28, 7, 1];

export const spansHolding = (day: number): DaySpan[] =>
  keptLengths.map((days) => ({ start: day - (day % days), days }));

/** The fewest kept spans that make up a span. */
export function splitIntoKeptSpans({ start, days }: DaySpan): DaySpan[] {
  const spans: DaySpan[] = [];
  for (let day = start; day < start + days;) {
    const longest = keptLengths.find((length) => day % length === 0 && day + length <= start + days) ?? 1;
    spans.push({ start: day, days: longest });
    day += longest;
  }
  return spans;
}

const mostSteps = 62;

/** A period as the steps of a plot: the shortest that are few enough. The first and the last may be cut short. */
export function splitIntoSteps({ start, days }: DaySpan): { length: number; steps: DaySpan[] } {
  const length = keptLengths.findLast((each) => days <= each * mostSteps) ?? Math.max(...keptLengths);
  const steps: DaySpan[] = [];
  for (let day = start; day < start + days;) {
    const next = Math.min(start + days, day - (day % length) + length);
    steps.push({ start: day, days: next - day });
    day = next;
  }
  return { length, steps };
}
