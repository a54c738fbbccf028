import { decodeString } from 'micromark-util-decode-string';
import type { Message } from '../domain/trigger.ts';
import { readMarkdown } from './markdown/index.ts';

/** Whom a message speaks to. Only a mention in prose counts, and only of the whole name. */
export function findAddressee(text: string, handles: readonly string[]): Message['addressee'] {
  if (!text.includes('@')) return 'nobody';
  const names = namesMentioned(proseOnly(text));
  if (names.some((name) => isHandle(name, handles))) return 'steward';
  return names.length > 0 ? 'others' : 'nobody';
}

export function isHandle(name: string, handles: readonly string[]): boolean {
  return handles.some((handle) => handle.toLowerCase() === name.toLowerCase());
}

const mention = /(?<![\w@/`])(_{0,3})@([a-z\d][\w-]*(?:[./][\w-]+)*)/gi;

/** A team (`org/name`) is someone else; a domain (`name.example`) is nobody. */
function namesMentioned(prose: string): string[] {
  return [...prose.matchAll(mention)]
    .map(([, emphasis, name = '']) => (emphasis ? name.replace(/_{1,3}$/, '') : name))
    .filter((name) => !name.includes('.'));
}

/** What the writer says in their own voice: no quote, code, link, address or HTML. */
export function proseOnly(text: string): string {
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
