import { oneLine } from '../../domain/markdown.ts';
import {
  dateOf,
  dayNamed,
  dayOf,
  type DaySpan,
  splitIntoKeptSpans,
  splitIntoSteps,
} from '../../domain/stats/days.ts';
import { addTally, emptyTally, type Figures, tallyFigures, sumsBy } from '../../domain/stats/tally.ts';
import type { Db } from '../../ledger/database.ts';
import { catchUpStats, firstStatsDay, statsTotals } from '../../ledger/stats.ts';
import { Refusal } from './refusal.ts';
import { type RepositoryFilter, repositoryLabels } from './repositories.ts';
import { figuresByRepository } from './stats-by-repository.ts';

export const usualPeriod = '30d';

export interface StatsRequest {
  /** A date, a number of days or weeks such as `30d` or `12w`, or `all`. */
  readonly since?: string | undefined;
  /** A date. */
  readonly until?: string | undefined;
  readonly repositories?: RepositoryFilter;
}

/** The figures of the tickets that were opened in a period. Dates are UTC days, and both ends are part of it. */
export interface Stats extends Figures {
  readonly since: string;
  readonly until: string;
  /** These two start with the most requests. */
  readonly byRepository: (Figures & { readonly repository: string })[];
  readonly byModel: (Figures & { readonly model: string | null })[];
  /** Newest first. */
  readonly byPromptRevision: (Figures & { readonly promptRevision: number | null })[];
  /** The days in a step of `overTime`, whose first and last steps may have fewer. */
  readonly stepDays: number;
  readonly overTime: (Figures & { readonly since: string; readonly until: string })[];
}

/** Repositories are named as in `visible`, since a name with its forge would tell that another forge has it too. */
export async function queryStats(db: Db, request: StatsRequest = {}, visible = db): Promise<Stats> {
  await catchUpStats(db);
  const period = await requestedPeriod(db, request);
  const { length, steps } = splitIntoSteps(period);
  const { repositories } = request;
  const totals = await statsTotals(db, steps.flatMap(splitIntoKeptSpans), repositories ?? 'together');
  const ofEach = await figuresByRepository(db, period, repositories);
  const label = await repositoryLabels(visible);
  const byStep = sumsBy(totals, ({ start }) => Math.max(period.start, start - (start % length)));
  return {
    ...spanAsDates(period),
    ...tallyFigures([...byStep.values()].reduce((sum, tally) => addTally(sum, tally), emptyTally())),
    byRepository: [...ofEach]
      .map(([key, figures]) => ({ repository: label(key), ...figures }))
      .sort((a, b) => b.requests - a.requests || (a.repository < b.repository ? -1 : 1)),
    byModel: [...sumsBy(totals, ({ model }) => model)]
      .map(([model, tally]) => ({ model, ...tallyFigures(tally) }))
      .sort((a, b) => b.requests - a.requests || ((a.model ?? '~') < (b.model ?? '~') ? -1 : 1)),
    byPromptRevision: [...sumsBy(totals, ({ revision }) => revision)]
      .map(([promptRevision, tally]) => ({ promptRevision, ...tallyFigures(tally) }))
      .sort((a, b) => (b.promptRevision ?? -1) - (a.promptRevision ?? -1)),
    stepDays: length,
    overTime: steps.map((step) => ({
      ...spanAsDates(step),
      ...tallyFigures(byStep.get(step.start) ?? emptyTally()),
    })),
  };
}

const spanAsDates = ({ start, days }: DaySpan): { since: string; until: string } => ({
  since: dateOf(start),
  until: dateOf(start + days - 1),
});

async function requestedPeriod(
  db: Db,
  { since = usualPeriod, until, repositories }: StatsRequest,
): Promise<DaySpan> {
  const today = dayOf(Date.now());
  const named = until === undefined ? today : dayNamed(until.trim());
  if (named === undefined) throw unreadable('until', until ?? '', 'a date such as 2026-03-31');
  const last = Math.min(named, today);
  const written = since.trim().toLowerCase();
  const start =
    written === 'all'
      ? Math.min(last, (await firstStatsDay(db, repositories)) ?? last)
      : parseFirstDay(written, last);
  if (start === undefined)
    throw unreadable('since', since, 'a date such as 2026-03-01, a length such as 30d or 12w, or all');
  if (start > last) {
    const end = last === today ? `today, ${dateOf(today)} in UTC` : `its last day, ${dateOf(last)}`;
    throw new Refusal(
      'invalid',
      `The period would start on ${dateOf(start)}, after ${end}. Start it earlier.`,
    );
  }
  return { start, days: last - start + 1 };
}

function parseFirstDay(since: string, last: number): number | undefined {
  const [, count, unit] = /^([1-9]\d{0,3}) ?(d|days?|w|weeks?)$/.exec(since) ?? [];
  if (!unit) return dayNamed(since);
  return Math.max(dayOf(0), last + 1 - Number(count) * (unit.startsWith('w') ? 7 : 1));
}

function unreadable(name: string, written: string, wanted: string): Refusal {
  return new Refusal(
    'invalid',
    `"${name}" cannot be ${JSON.stringify(oneLine(written, 40))}. Give ${wanted}.`,
  );
}
