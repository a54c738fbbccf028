import { openStages, outcomes } from '../../app/queries/index.ts';
import { labelRepositories } from '../../domain/repository.ts';
import type { Db } from '../../ledger/database.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { countByRepository } from '../../ledger/ticket-counts.ts';

/** Each adds a dozen series. The rest are counted together. */
const mostLabelled = 50;
const rest = 'other';

type Samples = Record<'open' | 'ended', string[]>;

/**
 * Tickets by stage and by outcome, and by repository where there are several. Without `namesPrivate`, a private one
 * goes by its key.
 */
export async function ticketSamples(db: Db, namesPrivate: boolean): Promise<Samples> {
  const counts = await countByRepository(db);
  const known = await allRepositories(db);
  const names = labelRepositories(known);
  // The first to have had a ticket, so that no series moves to another label later.
  const used = [...new Set(counts.toSorted((a, b) => a.first - b.first).map((row) => row.repository))];
  const shown = known.filter(
    ({ key }) => known.length <= mostLabelled || used.slice(0, mostLabelled).includes(key),
  );
  const labels = new Map(
    shown.map(({ key, isPrivate }) => [key, isPrivate && !namesPrivate ? key : names.get(key)]),
  );
  const labelOf = (key: string): string =>
    known.length > 1 ? `,repository=${JSON.stringify(labels.get(key) ?? rest)}` : '';
  const groups = new Set([...known.map(({ key }) => key), ...(known.length === 0 ? [''] : [])].map(labelOf));

  const totals = new Map<string, number>();
  for (const { repository, state, count } of counts) {
    const series = state + labelOf(repository);
    totals.set(series, (totals.get(series) ?? 0) + count);
  }
  const samples = (label: string, states: readonly string[]): string[] =>
    [...groups].flatMap((group) =>
      states.map((state) => `{${label}="${state}"${group}} ${totals.get(state + group) ?? 0}`),
    );
  return { open: samples('stage', openStages), ended: samples('outcome', outcomes) };
}
