import type { Page } from '../app/queries/paging.ts';
import type { Flags } from './commands/options.ts';
import { blocks, more, table } from './layout.ts';
import { print, printJson, warn } from './terminal.ts';

interface Columns<Item> {
  readonly none: string;
  readonly head: readonly string[];
  readonly row: (item: Item) => string[];
}

/** As JSON a list is a plain array, so the way to its next page goes to stderr. */
export function printList<Item>(
  { json }: Flags,
  { items, next }: Page<Item>,
  { none, head, row }: Columns<Item>,
): void {
  if (!json) return print(items.length === 0 ? none : blocks(table([head, ...items.map(row)]), more(next)));
  printJson(items);
  if (next !== null) warn(more(next));
}
