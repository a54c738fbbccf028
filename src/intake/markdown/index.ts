import { type Block, parseBlocks } from './blocks.ts';
import { type Inline, parseInlines } from './inlines.ts';
import { type Dialect, normalizeLabel, type Span } from './syntax.ts';

// Finds where GitHub's Markdown has code, HTML, links and quotes, in one pass and without recursion. The libraries
// that give offsets take quadratic time or worse on many shapes, and anyone can write a comment.

export { type Block, normalizeLabel, type Inline, type Span };

interface ParsedMarkdown extends Partial<Dialect> {
  /** Reads a doubtful paragraph as if it had no code spans and no escapes. */
  readonly cautious?: boolean;
}

export interface Passage {
  readonly block: Block;
  /** Of prose, what is not plain text. Emphasis counts as plain, since no rule needs it. */
  readonly inlines: readonly Inline[];
  /** GitHub may see its code spans and escapes elsewhere. */
  readonly doubtful: boolean;
}

/** The blocks in reading order. All offsets are those of the text. */
export function readMarkdown(text: string, reading: ParsedMarkdown = {}): Passage[] {
  const { html = true, tables = true, footnotes = true, cautious = false } = reading;
  const blocks = parseBlocks(text, { html, tables, footnotes });
  const labels = new Set(
    blocks.map((block) => (block.kind === 'definition' ? block : block.footnote)?.label ?? ''),
  );
  const rules = { html, defined: new Set([...labels].map(normalizeLabel)) };
  return blocks.map((block) => {
    const source = block.kind === 'prose' ? block.source : '';
    const found = parseInlines(source, rules);
    const doubtful = isDoubtful(source, found);
    const inlines = cautious && doubtful ? parseInlines(source.replace(/[`\\]/g, ','), rules) : found;
    return { block, inlines: inlines.map((inline) => moved(inline, block.start)), doubtful };
  });
}

function moved(inline: Inline, by: number): Inline {
  const span = { start: inline.start + by, end: inline.end + by };
  return 'textEnd' in inline ? { ...inline, ...span, textEnd: inline.textEnd + by } : { ...inline, ...span };
}

/** Whether the code spans and escapes of a paragraph may be elsewhere for GitHub than for CommonMark. */
function isDoubtful(source: string, inlines: readonly Inline[]): boolean {
  if (!/[`\\]/.test(source)) return false;
  const spans = inlines.filter(({ kind }) => kind === 'code');
  const before = spans.map(({ start }, index) => source.slice(spans[index - 1]?.end ?? 0, start));
  // After a backtick that opens no span, GitHub overlooks some of the spans that follow.
  if (before.some((text) => text.replace(/\\[^]/g, '').includes('`'))) return true;
  const outside = [...before, source.slice(spans.at(-1)?.end ?? 0)].join('` ');
  return outside.split(/[ \t\n]/).some(runsLinkIntoMark);
}

/** A bare link takes in the backticks and backslashes that touch it. */
function runsLinkIntoMark(word: string): boolean {
  const link = word.search(/:\/\/|www\./i);
  return link >= 0 && /[`\\]/.test(word.slice(link));
}
