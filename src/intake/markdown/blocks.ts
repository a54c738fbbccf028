import { Containers, type Footnote } from './containers.ts';
import { Line } from './line.ts';
import { afterSpace, definitionAt, type Dialect, htmlBlockAt, type Span } from './syntax.ts';
import { tableCells, columnsUnder } from './tables.ts';

interface Place extends Span {
  readonly quoted: boolean;
  /** How many quotes and list items it is in. */
  readonly depth: number;
  readonly footnote: Footnote | undefined;
}

type Content =
  /** A paragraph, heading or cell. Its source has spaces for the marks of its quotes, so offsets still hold. */
  | { readonly kind: 'prose'; readonly source: string }
  | { readonly kind: 'code'; readonly openFence?: string }
  | { readonly kind: 'html' }
  /** The cells of a row beyond the table's last column. */
  | { readonly kind: 'surplus' }
  | { readonly kind: 'definition'; readonly label: string; readonly address: string };

export type Block = Place & Content;

/** A block that further lines can join. */
type Unfinished = { readonly place: Place; end: number } & (
  | { readonly kind: 'prose'; source: string; lastLine: string }
  | { readonly kind: 'table'; readonly columns: number }
  | { readonly kind: 'code'; readonly fence: string }
  | { readonly kind: 'html'; readonly isLast: (line: string) => boolean }
);

export function parseBlocks(text: string, dialect: Dialect): Block[] {
  const reader = new BlockReader(dialect);
  for (const { 1: line = '', index } of text.matchAll(/(?!^\uFEFF)([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    reader.read(new Line(line, index));
  }
  reader.finish();
  return reader.blocks;
}

class BlockReader {
  readonly blocks: Block[] = [];
  readonly #containers = new Containers();
  readonly #dialect: Dialect;
  #open: Unfinished | undefined;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  read(line: Line): void {
    let depth = this.#containers.continuedBy(line);
    const staysInAll = depth === this.#containers.depth;
    if (staysInAll && this.#continueVerbatim(line)) return;
    if (staysInAll && this.#underline(line)) return;
    while (
      this.#containers.openAt(line, depth, staysInAll && this.#open?.kind === 'prose') ||
      (this.#dialect.footnotes && this.#containers.openFootnoteAt(line, depth))
    ) {
      this.finish();
      depth++;
    }
    const paragraph = this.#open?.kind === 'prose' ? this.#open : undefined;
    const start = this.#blockStartedBy(line, paragraph !== undefined);
    if (!start && staysInAll && this.#continueTable(line)) return;
    if (paragraph && !start) {
      paragraph.source += '\n'.padEnd(line.start - paragraph.end) + line.rest;
      paragraph.lastLine = line.rest;
      paragraph.end = line.end;
      return;
    }
    this.finish();
    this.#containers.closeFrom(depth);
    if (start) start(this.#placeOf(line));
    else this.#startParagraph(line);
  }

  finish(): void {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    const place = { ...open.place, end: open.end };
    if (open.kind === 'prose') this.#addParagraph(place, open.source);
    else if (open.kind === 'code') this.blocks.push({ kind: 'code', openFence: open.fence, ...place });
    else if (open.kind === 'html') this.blocks.push({ kind: 'html', ...place });
  }

  /** Whether fenced code or HTML takes the line. */
  #continueVerbatim(line: Line): boolean {
    const open = this.#open;
    if (open?.kind !== 'code' && open?.kind !== 'html') return false;
    const { rest } = line;
    if (!line.isBlank) open.end = line.end;
    if (open.kind === 'html') {
      if (open.isLast(rest)) this.finish();
    } else if (line.indent < 4 && rest.startsWith(open.fence) && /^(?:`+|~+)[ \t]*$/.test(rest)) {
      this.blocks.push({ kind: 'code', ...open.place, end: line.end });
      this.#open = undefined;
    }
    return true;
  }

  /** Whether the line underlines a paragraph. Under nothing but definitions, it is text. */
  #underline(line: Line): boolean {
    if (this.#open?.kind !== 'prose' || line.indent >= 4 || !/^(?:=+|-+)[ \t]*$/.test(line.rest))
      return false;
    this.finish();
    if (this.blocks.at(-1)?.kind === 'definition') this.#startParagraph(line);
    return true;
  }

  /** Whether the line is a row of a table, or makes the line above it a table's header. */
  #continueTable(line: Line): boolean {
    const open = this.#open;
    if (open?.kind === 'table') return this.#addRow(this.#placeOf(line), line.rest, open.columns);
    if (open?.kind !== 'prose' || !this.#dialect.tables || line.indent >= 4) return false;
    const { place, source, lastLine: header, end } = open;
    const columns = columnsUnder(header, line.rest);
    if (!columns) return false;
    const above = source.slice(0, -header.length).trimEnd();
    this.#addParagraph({ ...place, end: place.start + above.length }, above);
    this.#open = { kind: 'table', columns, place, end };
    return this.#addRow({ ...place, start: end - header.length, end }, header, columns);
  }

  #addRow(row: Place, source: string, columns: number): boolean {
    const cells = tableCells(source);
    for (const { start, end } of cells.slice(0, columns)) {
      const span = { start: row.start + start, end: row.start + end };
      this.blocks.push({ kind: 'prose', source: source.slice(start, end), ...row, ...span });
    }
    const surplus = cells[columns];
    if (surplus) this.blocks.push({ kind: 'surplus', ...row, start: row.start + surplus.start });
    return cells.length > 0;
  }

  /** How to add what the line starts, unless it is a line of a paragraph. */
  #blockStartedBy(line: Line, inParagraph: boolean): ((place: Place) => void) | undefined {
    const { rest, end } = line;
    if (line.isBlank) return () => undefined;
    if (line.indent >= 4)
      return inParagraph ? undefined : (place) => this.blocks.push({ kind: 'code', ...place });
    if (line.isRule || /^#{1,6}(?:[ \t]|$)/.test(rest)) {
      return (place) => this.blocks.push({ kind: 'prose', source: rest, ...place });
    }
    const fence = /^(?:`{3,}(?=[^`]*$)|~{3,})/.exec(rest)?.[0];
    if (fence) return (place) => (this.#open = { kind: 'code', fence, place, end });
    const isLast = this.#dialect.html ? htmlBlockAt(rest, inParagraph) : undefined;
    if (!isLast) return undefined;
    return (place) => {
      this.#open = { kind: 'html', isLast, place, end };
      if (isLast(rest)) this.finish();
    };
  }

  #startParagraph(line: Line): void {
    this.#open = {
      kind: 'prose',
      source: line.rest,
      lastLine: line.rest,
      place: this.#placeOf(line),
      end: line.end,
    };
  }

  #placeOf({ start, end }: Line): Place {
    const { quoted, depth, footnote } = this.#containers;
    return { start, end, quoted, depth, footnote };
  }

  /** A paragraph can start with definitions. */
  #addParagraph(place: Place, source: string): void {
    let offset = 0;
    for (let found; (found = definitionAt(source, offset)); offset = afterSpace(source, found.end)) {
      const span = { start: place.start + offset, end: place.start + found.end };
      this.blocks.push({ kind: 'definition', ...place, ...found, ...span });
    }
    if (offset === source.length) return;
    this.blocks.push({ kind: 'prose', source: source.slice(offset), ...place, start: place.start + offset });
  }
}
