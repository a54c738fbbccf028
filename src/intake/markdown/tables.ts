import type { Span } from './syntax.ts';

/** The cells of a row, by offsets in it. A pipe ends a cell even inside code. */
export function tableCells(row: string): Span[] {
  const cells: Span[] = [];
  let start = row.startsWith('|') ? 1 : 0;
  for (const { index } of row.matchAll(/(?<!^|\\)\|/g)) {
    cells.push({ start, end: index });
    start = index + 1;
  }
  return /[^ \t]/.test(row.slice(start)) ? [...cells, { start, end: row.length }] : cells;
}

/** How many columns a table has, if this is the line under its header. */
export function columnsUnder(header: string, line: string): number | undefined {
  const cells = tableCells(line);
  const isDivider = cells.every(({ start, end }) => /^[ \t]*:?-+:?[ \t]*$/.test(line.slice(start, end)));
  return isDivider && cells.length > 0 && tableCells(header).length === cells.length
    ? cells.length
    : undefined;
}
