// Adding up every repository's totals is most of the work of `stats`, and between two calls few of them change.
import { LRUCache } from 'lru-cache';
import type { RepositoryKey } from '../../domain/repository.ts';
import { type DaySpan, splitIntoKeptSpans } from '../../domain/stats/days.ts';
import { type Figures, tallyFigures, sumsBy } from '../../domain/stats/tally.ts';
import type { Db } from '../../ledger/database.ts';
import { repositoriesCountedAfter, statsPosition, statsTotals } from '../../ledger/stats.ts';
import type { RepositoryFilter } from './repositories.ts';

type ByRepository = ReadonlyMap<RepositoryKey, Figures>;

/** For each ledger, the latest answers by what was asked, each with the `statsPosition` from before it was read. */
const answers = new WeakMap<Db, LRUCache<string, { position: number; figures: ByRepository }>>();

/** Of those that had a ticket in the period. A repeat reads only those whose totals have changed since. */
export async function figuresByRepository(
  db: Db,
  period: DaySpan,
  repositories: RepositoryFilter,
): Promise<ByRepository> {
  const kept = answers.get(db) ?? new LRUCache({ max: 16 });
  answers.set(db, kept);
  const key = JSON.stringify([period, repositories]);
  const earlier = kept.get(key);
  const position = await statsPosition(db);
  const changed = (earlier && (await repositoriesCountedAfter(db, earlier.position)))?.filter(
    (each) => repositories?.includes(each) ?? true,
  );

  const figures = new Map(earlier?.figures);
  for (const each of changed ?? []) figures.delete(each);
  const totals = await statsTotals(db, splitIntoKeptSpans(period), changed ?? repositories ?? 'each');
  for (const [each, tally] of sumsBy(totals, ({ repository }) => repository))
    figures.set(each, tallyFigures(tally));
  kept.set(key, { position, figures });
  return figures;
}
