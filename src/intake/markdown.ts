import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

/** A stretch of a text, by offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

interface Reading {
  /** Whether to list a node's insides. */
  readonly enter?: (node: Nodes) => boolean;
  /** Names of micromark constructs to read as plain text. */
  readonly plain?: readonly string[];
}

/**
 * The nodes of a Markdown text in reading order.
 * Emphasis stays plain text: no rule needs it, and matching its delimiters takes quadratic time.
 */
export function markdownNodes(text: string, { enter = () => true, plain = [] }: Reading = {}): Nodes[] {
  const nodes: Nodes[] = [];
  const ahead: Nodes[] = [
    fromMarkdown(tamed(text), { extensions: [{ disable: { null: ['attention', ...plain] } }] }),
  ];
  for (let node = ahead.pop(); node; node = ahead.pop()) {
    nodes.push(node);
    if ('children' in node && enter(node)) for (const child of node.children.toReversed()) ahead.push(child);
  }
  return nodes;
}

export function spanOf(node: Nodes): Span {
  return { start: node.position?.start.offset ?? 0, end: node.position?.end.offset ?? 0 };
}

/** What the writer says in their own voice: no quote, code, link, address or HTML. */
export function proseOf(text: string): string {
  let openTags = 0;
  const pieces = markdownNodes(text, { enter: (node) => !notProse.has(node.type) }).map((node) => {
    if (node.type === 'html') openTags = Math.max(0, openTags + notProseTagBalance(node.value));
    return node.type === 'text' && openTags === 0 ? node.value : ' ';
  });
  return pieces.join('').replace(/(?:https?:\/\/|\bwww\.)\S+/gi, ' ');
}

const notProse = new Set(['blockquote', 'link', 'linkReference']);

function notProseTagBalance(html: string): number {
  const tags = html.replace(/<!--[^]*?(?:-->|$)/g, '').matchAll(/<(\/?)(?:a|blockquote|code|pre)[\s>]/gi);
  return [...tags].reduce((balance, [, closing]) => balance + (closing ? -1 : 1), 0);
}

/**
 * Blanks out, at the same offsets, what would make the parser scan the same text again and again: nesting
 * deeper than anyone reads, and openers that nothing closes. A leading byte-order mark would shift offsets.
 */
function tamed(text: string): string {
  return text
    .replace(/^\uFEFF/, '\n')
    .replace(/^((?: {0,4}(?:>|[-+*] |\d{1,9}[.)] )){32})[^\r\n]/gm, '$1.')
    .split(/(\n[ \t\r]*\n)/)
    .map(withoutUnclosedOpeners)
    .join('');
}

const openers = [
  [/(?<=[^\s>*+.)-][ \t]{0,8})<(?=!--)/g, '-->'],
  [/(?<=[^\s>*+.)-][ \t]{0,8})<(?=\?)/g, '?>'],
  [/(?<=[^\s>*+.)-][ \t]{0,8})<(?=!\[CDATA)/g, ']]>'],
  [/(?<=[^\s>*+.)-][ \t]{0,8})<(?=![a-z])/gi, '>'],
  [/(?<=\])\(/g, ')'],
  [/\[(?!CDATA)/g, ']'],
] as const;

function withoutUnclosedOpeners(paragraph: string): string {
  return openers.reduce((text, [opener, closer]) => {
    const lastCloser = text.lastIndexOf(closer);
    return text.replace(opener, (found, offset: number) => (offset > lastCloser ? ',' : found));
  }, paragraph);
}
