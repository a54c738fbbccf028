import { decodeString } from 'micromark-util-decode-string';
import { readMarkdown } from './markdown/index.ts';

/** What the writer says in their own voice: no quote, code, link, address or HTML. */
export function proseOf(text: string): string {
  const pieces: string[] = [];
  let openTags = 0;
  function say(start: number, end: number): void {
    if (openTags === 0) pieces.push(decodeString(text.slice(start, end)));
  }
  function countTags(start: number, end: number): void {
    openTags = Math.max(0, openTags + notProseTagBalance(text.slice(start, end)));
  }

  for (const { block, inlines } of readMarkdown(text)) {
    if (block.quoted) continue;
    if (block.kind === 'html') countTags(block.start, block.end);
    if (block.kind !== 'prose') continue;
    let position = block.start;
    for (const { kind, start, end } of inlines) {
      if (start < position) continue;
      say(position, start);
      if (kind === 'html') countTags(start, end);
      position = end;
    }
    say(position, block.end);
  }
  return pieces.join(' ').replace(/(?:https?:\/\/|\bwww\.)\S+/gi, ' ');
}

function notProseTagBalance(html: string): number {
  const tags = html.replace(/<!--[^]*?(?:-->|$)/g, '').matchAll(/<(\/?)(?:a|blockquote|code|pre)[\s>]/gi);
  return [...tags].reduce((balance, [, closing]) => balance + (closing ? -1 : 1), 0);
}
