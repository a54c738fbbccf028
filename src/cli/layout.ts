import stringWidth from 'string-width';
import type { Page } from '../app/queries/paging.ts';
import { oneLine } from '../domain/markdown.ts';
import type { Flags } from './commands/options.ts';
import { print, printable, printJson, warn } from './terminal.ts';

const gap = '  ';
const narrowest = 8;

export const terminalWidth = (): number => (process.stdout.isTTY && process.stdout.columns) || Infinity;

/** One line a row. The widest columns are cut until it fits; those of URLs last, since a cut one is useless. */
export function table(rows: readonly (readonly string[])[], width = terminalWidth()): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(printable(cell), 500)));
  const columns = (cells[0] ?? []).map((_, index) => ({
    width: cells.reduce((widest, row) => Math.max(widest, displayWidth(row[index] ?? '')), 0),
    ofUrls: cells.length > 1 && cells.slice(1).every((row) => /^[a-z]+:\S+$/.test(row[index] ?? '')),
  }));
  let excess = columns.reduce((sum, column) => sum + column.width + gap.length, -gap.length) - width;
  for (; excess > 0; excess--) {
    const [widest] = columns
      .filter((column) => column.width > narrowest)
      .sort((a, b) => Number(a.ofUrls) - Number(b.ofUrls) || b.width - a.width);
    if (!widest) break;
    widest.width -= 1;
  }
  return cells
    .map((row) =>
      columns
        .map(({ width }, index) => fit(row[index] ?? '', width))
        .join(gap)
        .trimEnd(),
    )
    .join('\n');
}

/** Splitting into graphemes is slow, and most cells need none of it. */
const displayWidth = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

function fit(text: string, width: number): string {
  const shown = displayWidth(text) > width ? `${cut(text, width - 1)}…` : text;
  return shown + ' '.repeat(Math.max(0, width - displayWidth(shown)));
}

/** Made when first needed, which for most commands is never. */
let graphemes: Intl.Segmenter | undefined;

function cut(text: string, width: number): string {
  graphemes ??= new Intl.Segmenter();
  let used = 0;
  for (const { segment, index } of graphemes.segment(text)) {
    used += displayWidth(segment);
    if (used > width) return text.slice(0, index);
  }
  return text;
}

/** Indented, a user's text cannot pass for a line of Steward's own. */
export function indented(text: string, depth = 2): string {
  return printable(text)
    .trimEnd()
    .replace(/^(?=.)/gm, ' '.repeat(depth));
}

/** Labelled values, uncut. Those without a value are left out. */
export function fields(entries: Readonly<Record<string, string | null | undefined | false>>): string {
  const given = Object.entries(entries).flatMap(([label, value]) => (value ? [[label, value] as const] : []));
  const depth = Math.max(0, ...given.map(([label]) => label.length)) + gap.length;
  return given.map(([label, value]) => label.padEnd(depth) + indented(value, depth).trimStart()).join('\n');
}

/** Nothing where it would be empty. */
export function section(title: string, body: string): string {
  return body && `${title}\n${indented(body)}`;
}

export const blocks = (...parts: string[]): string => parts.filter(Boolean).join('\n\n');

/** In the operator's own time zone, to the second. `toLocaleString` would first load a locale, which is slow. */
export function localTime(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return time;
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace('T', ' ');
}

export const more = (next: number | null): string =>
  next === null ? '' : `For older ones, add: --before ${next}`;

export interface Columns<Item> {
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
