import type { Stored } from '../state/records.ts';
import { invalid, type Answer } from './answer.ts';
import type { Call } from './call.ts';

const positive = (text: string | undefined, otherwise: number) =>
  Number(text) >= 1 ? Math.floor(Number(text)) : otherwise;

/** Leaves out what a lagging list does not show yet. */
export function shown<T extends Stored>(call: Call, items: T[]): T[] {
  return items.filter((item) => !call.incoming.lags?.(item));
}

export function updatedSince<T extends Stored>({ query, world }: Call, items: T[]): T[] {
  if (query.since === undefined) return items;
  const since = Date.parse(query.since);
  if (Number.isNaN(since)) invalid('Issue', { field: 'since', code: 'invalid' });
  const earliest = world.since === 'inclusive' ? since : since + 1;
  return items.filter((item) => Date.parse(item.updatedAt) >= earliest);
}

export function sorted<T extends Stored>(items: T[], sort = 'created', direction = 'asc'): T[] {
  const key = sort === 'updated' ? 'updatedAt' : 'createdAt';
  const ascending = items.toSorted((a, b) => Date.parse(a[key]) - Date.parse(b[key]) || a.id - b.id);
  return direction === 'desc' ? ascending.reverse() : ascending;
}

/** One page, as a bare array or, given a key, in an object with `total_count`. */
export function page<T>(call: Call, items: T[], toJson: (item: T) => unknown, key?: string): Answer {
  const size = Math.min(positive(call.query.per_page, 30), 100);
  const current = positive(call.query.page, 1);
  const last = Math.ceil(items.length / size);
  const targets = {
    ...(current > 1 && { prev: current - 1, first: 1 }),
    ...(current < last && { next: current + 1, last }),
  };
  const links = Object.entries(targets).map(([relation, number]) => {
    const { repo, repository_id: id } = call.params;
    const url = (repo ?? id) ? call.urlUnder(call.repository) : new URL(call.incoming.url);
    url.searchParams.set('page', `${number}`);
    return `<${url}>; rel="${relation}"`;
  });
  const entries = items.slice((current - 1) * size, current * size).map((item) => toJson(item));
  return {
    status: 200,
    json: key ? { total_count: items.length, [key]: entries } : entries,
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}

/** Comment lists heed `direction` only beside `sort`. */
export function commentPage<T extends Stored>(call: Call, comments: T[], toJson: (item: T) => unknown) {
  const { sort, direction } = call.query;
  return page(call, sorted(updatedSince(call, shown(call, comments)), sort, sort && direction), toJson);
}
