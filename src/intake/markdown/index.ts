// Finds where a CommonMark text has code, HTML, links and quotes, in one pass and without recursion. The libraries
// that give offsets take quadratic time or worse on many shapes, and anyone can write a comment.
import { type Block, blocksOf } from './blocks.ts';
import { type Inline, inlinesOf } from './inlines.ts';
import { identifierOf, type Span } from './syntax.ts';

export { type Block, identifierOf, type Inline, type Span };

export interface Passage {
  readonly block: Block;
  /** Of prose, what is not plain text. Emphasis counts as plain, since no rule needs it. */
  readonly inlines: readonly Inline[];
}

/** The blocks in reading order. All offsets are those of the text. Without `html`, tags are plain text. */
export function readMarkdown(text: string, { html = true } = {}): Passage[] {
  const blocks = blocksOf(text, html);
  const labels = blocks.filter((block) => block.kind === 'definition').map(({ label }) => identifierOf(label));
  const rules = { html, defined: new Set(labels) };
  return blocks.map((block) => ({
    block,
    inlines: block.kind === 'prose' ? inlinesOf(block.source, rules).map((one) => moved(one, block.start)) : [],
  }));
}

function moved(inline: Inline, by: number): Inline {
  const span = { start: inline.start + by, end: inline.end + by };
  return 'textEnd' in inline ? { ...inline, ...span, textEnd: inline.textEnd + by } : { ...inline, ...span };
}
