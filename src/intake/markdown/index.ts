// Finds where GitHub's Markdown has code, HTML, links and quotes, in one pass and without recursion. The libraries
// that give offsets take quadratic time or worse on many shapes, and anyone can write a comment.
import { type Block, blocksOf } from './blocks.ts';
import { isDoubtful } from './doubts.ts';
import { type Inline, inlinesOf } from './inlines.ts';
import { type Dialect, identifierOf, type Span } from './syntax.ts';

export { type Block, identifierOf, type Inline, type Span };

export interface ParsedMarkdown extends Partial<Dialect> {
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
  const blocks = blocksOf(text, { html, tables, footnotes });
  const labels = new Set(
    blocks.map((block) => (block.kind === 'definition' ? block : block.footnote)?.label ?? ''),
  );
  const rules = { html, defined: new Set([...labels].map(identifierOf)) };
  return blocks.map((block) => {
    const source = block.kind === 'prose' ? block.source : '';
    const found = inlinesOf(source, rules);
    const doubtful = isDoubtful(source, found);
    const inlines = cautious && doubtful ? inlinesOf(source.replace(/[`\\]/g, ','), rules) : found;
    return { block, inlines: inlines.map((inline) => moved(inline, block.start)), doubtful };
  });
}

function moved(inline: Inline, by: number): Inline {
  const span = { start: inline.start + by, end: inline.end + by };
  return 'textEnd' in inline ? { ...inline, ...span, textEnd: inline.textEnd + by } : { ...inline, ...span };
}
