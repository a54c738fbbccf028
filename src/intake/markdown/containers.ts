import type { Line } from './line.ts';

/** One object stands for each definition of a footnote. */
export interface Footnote {
  /** With its `^`. */
  readonly label: string;
}

/** The quotes, list items and footnotes that are open, outermost first. */
export class Containers {
  /** For an item or a footnote, how far its content is indented. */
  readonly #open: (number | 'quote')[] = [];
  /** The depths of the quotes, so that a blank line need not walk through every item. */
  readonly #quotes: number[] = [];
  readonly #footnotes: { readonly depth: number; readonly footnote: Footnote }[] = [];
  #endsInEmptyItem = false;

  get depth(): number {
    return this.#open.length;
  }

  get quoted(): boolean {
    return this.#quotes.length > 0;
  }

  get footnote(): Footnote | undefined {
    return this.#footnotes.at(-1)?.footnote;
  }

  /** Moves past the marks by which a line stays in the containers, and says in how many it stays. */
  continuedBy(line: Line): number {
    const endsAtBlank = this.depth - Number(this.#endsInEmptyItem);
    this.#endsInEmptyItem = false;
    let quotes = 0;
    for (const [depth, container] of this.#open.entries()) {
      if (line.isBlank) return this.#quotes[quotes] ?? endsAtBlank;
      if (container === 'quote') {
        if (!passQuoteMark(line)) return depth;
        quotes++;
      } else if (line.indent >= container) line.unindent(container);
      else return depth;
    }
    return this.depth;
  }

  /** Opens the container that starts here, if one does, in place of those from this depth on. */
  openAt(line: Line, depth: number, inParagraph: boolean): boolean {
    const container = passQuoteMark(line) ? 'quote' : passItemMark(line, inParagraph);
    if (container === undefined) return false;
    this.closeFrom(depth);
    this.#open.push(container);
    if (container === 'quote') this.#quotes.push(depth);
    this.#endsInEmptyItem = container !== 'quote' && line.isBlank;
    return true;
  }

  openFootnoteAt(line: Line, depth: number): boolean {
    const label = line.indent < 4 ? /^\[(\^[^\] \t]{1,999})\]:/.exec(line.rest)?.[1] : undefined;
    if (!label) return false;
    line.pass(label.length + 3);
    line.unindent(Infinity);
    this.closeFrom(depth);
    this.#open.push(4);
    this.#footnotes.push({ depth, footnote: { label } });
    return true;
  }

  closeFrom(depth: number): void {
    while ((this.#footnotes.at(-1)?.depth ?? -1) >= depth) this.#footnotes.pop();
    while (this.depth > depth) if (this.#open.pop() === 'quote') this.#quotes.pop();
  }
}

function passQuoteMark(line: Line): boolean {
  if (line.indent >= 4 || !line.rest.startsWith('>')) return false;
  line.pass(1);
  line.unindent(1);
  return true;
}

const itemMark = /^(?:[-+*]|\d{1,9}[.)])(?=[ \t]|$)/;
/** Within a paragraph, a list starts only with content, and a numbered one only from 1. */
const firstItemMark = /^(?:[-+*]|0{0,8}1[.)])(?=[ \t]+[^ \t])/;

function passItemMark(line: Line, inParagraph: boolean): number | undefined {
  if (line.indent >= 4 || line.isRule) return undefined;
  const mark = (inParagraph ? firstItemMark : itemMark).exec(line.rest)?.[0];
  if (!mark) return undefined;
  const width = line.indent + mark.length;
  line.pass(mark.length);
  const padding = line.isBlank || line.indent > 4 ? 1 : line.indent;
  line.unindent(padding);
  return width + padding;
}
