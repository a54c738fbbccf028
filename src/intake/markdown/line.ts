/** A place in one line, which moves past indentation and markers. A tab reaches the next fourth column. */
export class Line {
  /** The offset in the whole text at which the line ends. */
  readonly end: number;
  readonly #text: string;
  readonly #ruleFrom: number;
  /** The next character that is not white space, and its column. */
  #next = 0;
  #nextColumn = 0;
  #column = 0;

  constructor(text: string, start: number) {
    this.#text = text;
    this.end = start + text.length;
    this.#ruleFrom = startOfLastRun(text);
    this.pass(0);
  }

  /** The offset in the whole text at which `rest` starts. */
  get start(): number {
    return this.end - this.#text.length + this.#next;
  }

  /** What is left, without its indentation. */
  get rest(): string {
    return this.#text.slice(this.#next);
  }

  get indent(): number {
    return this.#nextColumn - this.#column;
  }

  get isBlank(): boolean {
    return this.#next === this.#text.length;
  }

  /** Asked at every marker of `- - - - text`, so the answer must not read the whole line each time. */
  get isRule(): boolean {
    return this.#next >= this.#ruleFrom && /^([-*_])[ \t]*\1[ \t]*\1/.test(this.rest);
  }

  unindent(columns: number): void {
    this.#column += Math.min(columns, this.indent);
  }

  /** Moves past the indentation and a marker of this length. */
  pass(length: number): void {
    this.#next += length;
    this.#column = this.#nextColumn += length;
    for (; isSpace(this.#text[this.#next]); this.#next++) {
      this.#nextColumn += this.#text[this.#next] === '\t' ? 4 - (this.#nextColumn % 4) : 1;
    }
  }
}

const isSpace = (character: string | undefined): boolean => character === ' ' || character === '\t';

/** From where on the text has only white space and copies of one character. */
function startOfLastRun(text: string): number {
  const last = text.trimEnd().at(-1);
  let start = text.length;
  while (start > 0 && (text[start - 1] === last || isSpace(text[start - 1]))) start--;
  return start;
}
