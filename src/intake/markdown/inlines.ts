import {
  afterSpace,
  endOfMatch,
  escape,
  htmlSections,
  label,
  normalizeLabel,
  type Span,
  tag,
  targetAt,
} from './syntax.ts';

/** What follows the text of a link or image: an address, or the label of a definition. */
type Tail = { readonly end: number } & (
  { readonly address: string; readonly titled: boolean } | { readonly label: string }
);

export type Inline =
  | (Span & { readonly kind: 'code' | 'html' | 'autolink' })
  | (Span & Tail & { readonly kind: 'link' | 'image'; readonly textEnd: number });

export interface InlineRules {
  readonly html: boolean;
  /** The identifiers that the text has definitions for. */
  readonly defined: ReadonlySet<string>;
}

/** What is not plain text in a paragraph, in order. A link comes before what it holds; an image holds nothing. */
export function parseInlines(source: string, rules: InlineRules): Inline[] {
  return /[`<[]/.test(source) ? new InlineReader(source, rules).read() : [];
}

interface Bracket {
  readonly kind: 'link' | 'image';
  readonly start: number;
  /** Its place among the inlines, which is kept free until it closes. */
  readonly index: number;
}

const autolink =
  /<(?:[a-z][a-z\d+.-]{1,31}:[!-;=?-\uFFFF]*|[\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?)*)>/iy;
const ticks = /`+/y;
/** GitHub opens no code span with more. */
const mostTicks = 80;

class InlineReader {
  readonly #text: string;
  readonly #rules: InlineRules;
  readonly #inlines: (Inline | undefined)[] = [];
  readonly #brackets: Bracket[] = [];
  /** By length, the starts of the runs of backticks that lie ahead, nearest last. */
  readonly #runs = new Map<number, number[]>();
  /** The closers that the rest of the text lacks, so that none is searched for twice in vain. */
  readonly #missing = new Set<string>();
  #lastLinkStart = -1;

  constructor(text: string, rules: InlineRules) {
    this.#text = text;
    this.#rules = rules;
    for (const { 0: run, index } of text.matchAll(/`+/g)) {
      if (!this.#runs.get(run.length)?.push(index)) this.#runs.set(run.length, [index]);
    }
    for (const starts of this.#runs.values()) starts.reverse();
  }

  read(): Inline[] {
    for (let offset = 0; offset < this.#text.length;) offset = this.#readAt(offset) ?? offset + 1;
    return this.#inlines.filter((inline) => inline !== undefined);
  }

  /** Where what starts here ends. Nothing for a plain character. */
  #readAt(start: number): number | undefined {
    switch (this.#text[start]) {
      case '\\':
        return endOfMatch(escape, this.#text, start);
      case '`':
        return this.#code(start);
      case '<':
        return this.#add('autolink', start, endOfMatch(autolink, this.#text, start)) ?? this.#html(start);
      case '!':
        return this.#text[start + 1] === '[' ? this.#open('image', start) : undefined;
      case '[':
        return this.#open('link', start);
      case ']':
        return this.#close(start);
      default:
        return undefined;
    }
  }

  #add(kind: 'code' | 'html' | 'autolink', start: number, end: number | undefined): number | undefined {
    if (end !== undefined) this.#inlines.push({ kind, start, end });
    return end;
  }

  #code(start: number): number | undefined {
    const opened = endOfMatch(ticks, this.#text, start) ?? start;
    const length = opened - start;
    const ahead = length > mostTicks ? [] : (this.#runs.get(length) ?? []);
    let closer = ahead.pop();
    while (closer !== undefined && closer < opened) closer = ahead.pop();
    return closer === undefined ? opened : this.#add('code', start, closer + length);
  }

  #html(start: number): number | undefined {
    if (!this.#rules.html) return undefined;
    const closer = htmlSections.find(({ opener }) => endOfMatch(opener, this.#text, start))?.closer;
    if (!closer) return this.#add('html', start, endOfMatch(tag, this.#text, start));
    const found = this.#missing.has(closer) ? -1 : this.#text.indexOf(closer, start + 2);
    if (found >= 0) return this.#add('html', start, found + closer.length);
    this.#missing.add(closer);
    return undefined;
  }

  #open(kind: Bracket['kind'], start: number): number {
    this.#brackets.push({ kind, start, index: this.#inlines.push(undefined) - 1 });
    return textStart(kind, start);
  }

  #close(textEnd: number): number | undefined {
    const bracket = this.#brackets.pop();
    if (!bracket) return undefined;
    const { kind, start, index } = bracket;
    // A link cannot hold another.
    if (kind === 'link' && start < this.#lastLinkStart) return undefined;
    const tail = this.#addressAt(textEnd + 1) ?? this.#referenceOf(textStart(kind, start) - 1, textEnd + 1);
    if (!tail) return undefined;
    const isFootnote = 'label' in tail && tail.label.startsWith('^');
    if (kind === 'image') this.#inlines.length = index;
    else if (!isFootnote) this.#lastLinkStart = start;
    this.#inlines[index] = { kind, start, textEnd, ...tail };
    return tail.end;
  }

  #addressAt(start: number): Tail | undefined {
    const target = this.#text[start] === '(' ? targetAt(this.#text, start + 1) : undefined;
    if (!target) return undefined;
    const last = afterSpace(this.#text, target.end);
    if (this.#text[last] !== ')') return undefined;
    return { address: target.address, titled: target.end > target.addressEnd, end: last + 1 };
  }

  /** The label follows the bracketed text, or is that text. */
  #referenceOf(start: number, end: number): Tail | undefined {
    const labelEnd = endOfMatch(label, this.#text, end);
    if (labelEnd === undefined && endOfMatch(label, this.#text, start) !== end) return undefined;
    const written = labelEnd ? this.#text.slice(end + 1, labelEnd - 1) : this.#text.slice(start + 1, end - 1);
    if (!this.#rules.defined.has(normalizeLabel(written))) return undefined;
    return { label: written, end: labelEnd ?? (this.#text.startsWith('[]', end) ? end + 2 : end) };
  }
}

const textStart = (kind: 'link' | 'image', start: number): number => start + (kind === 'link' ? 1 : 2);
