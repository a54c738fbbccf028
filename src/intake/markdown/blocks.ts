import { Containers } from './containers.ts';
import { Line } from './line.ts';
import { afterSpace, endOf, htmlBlockAt, label, type Span, targetAt } from './syntax.ts';

interface Place extends Span {
  readonly quoted: boolean;
  /** How many quotes and list items it is in. */
  readonly depth: number;
}

type Content =
  /** A paragraph or heading. Its source has spaces for the marks of its quotes, so offsets still hold. */
  | { readonly kind: 'prose'; readonly source: string }
  | { readonly kind: 'code'; readonly openFence?: string }
  | { readonly kind: 'html' }
  | { readonly kind: 'definition'; readonly label: string; readonly address: string };

export type Block = Place & Content;

/** A block that further lines can join. */
type Unfinished = { readonly place: Place; end: number } & (
  | { readonly kind: 'prose'; source: string }
  | { readonly kind: 'code'; readonly fence: string }
  | { readonly kind: 'html'; readonly isLast: (line: string) => boolean }
);

export function blocksOf(text: string, html: boolean): Block[] {
  const reader = new BlockReader(html);
  for (const { 1: line = '', index } of text.matchAll(/(?!^\uFEFF)([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    reader.read(new Line(line, index));
  }
  reader.finish();
  return reader.blocks;
}

class BlockReader {
  readonly blocks: Block[] = [];
  readonly #containers = new Containers();
  readonly #html: boolean;
  #open: Unfinished | undefined;

  constructor(html: boolean) {
    this.#html = html;
  }

  read(line: Line): void {
    let depth = this.#containers.continuedBy(line);
    const staysInAll = depth === this.#containers.depth;
    if (staysInAll && this.#continueVerbatim(line)) return;
    if (staysInAll && this.#underline(line)) return;
    while (this.#containers.openAt(line, depth, staysInAll && this.#open?.kind === 'prose')) {
      this.finish();
      depth++;
    }
    const paragraph = this.#open?.kind === 'prose' ? this.#open : undefined;
    const start = this.#blockStartedBy(line, paragraph !== undefined);
    if (paragraph && !start) {
      paragraph.source += '\n'.padEnd(line.start - paragraph.end) + line.rest;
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
    else this.blocks.push({ kind: 'html', ...place });
  }

  /** Whether fenced code or HTML takes the line. */
  #continueVerbatim(line: Line): boolean {
    const open = this.#open;
    if (!open || open.kind === 'prose') return false;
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
    if (this.#open?.kind !== 'prose' || line.indent >= 4 || !/^(?:=+|-+)[ \t]*$/.test(line.rest)) return false;
    this.finish();
    if (this.blocks.at(-1)?.kind === 'definition') this.#startParagraph(line);
    return true;
  }

  /** How to add what the line starts, unless it is a line of a paragraph. */
  #blockStartedBy(line: Line, inParagraph: boolean): ((place: Place) => void) | undefined {
    const { rest, end } = line;
    if (line.isBlank) return () => undefined;
    if (line.indent >= 4) return inParagraph ? undefined : (place) => this.blocks.push({ kind: 'code', ...place });
    if (line.isRule || /^#{1,6}(?:[ \t]|$)/.test(rest)) {
      return (place) => this.blocks.push({ kind: 'prose', source: rest, ...place });
    }
    const fence = /^(?:`{3,}(?=[^`]*$)|~{3,})/.exec(rest)?.[0];
    if (fence) return (place) => (this.#open = { kind: 'code', fence, place, end });
    const isLast = this.#html ? htmlBlockAt(rest, inParagraph) : undefined;
    if (!isLast) return undefined;
    return (place) => {
      this.#open = { kind: 'html', isLast, place, end };
      if (isLast(rest)) this.finish();
    };
  }

  #startParagraph(line: Line): void {
    this.#open = { kind: 'prose', source: line.rest, place: this.#placeOf(line), end: line.end };
  }

  #placeOf({ start, end }: Line): Place {
    return { start, end, quoted: this.#containers.quoted, depth: this.#containers.depth };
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

const lineEnd = /[ \t]*(?=\n|$)/y;

function definitionAt(text: string, start: number): { label: string; address: string; end: number } | undefined {
  const labelEnd = endOf(label, text, start);
  if (labelEnd === undefined || text[labelEnd] !== ':') return undefined;
  const target = targetAt(text, labelEnd + 1);
  if (!target?.address) return undefined;
  const end = endOf(lineEnd, text, target.end) ?? endOf(lineEnd, text, target.addressEnd);
  if (end === undefined) return undefined;
  return { label: text.slice(start + 1, labelEnd - 1), address: target.address, end };
}
