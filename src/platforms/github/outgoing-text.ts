import { type Passage, readMarkdown, type Span } from '../../intake/markdown/index.ts';
import type { Outgoing } from '../source.ts';

/** Leaves room for a marker of 2,000 characters and a closing line within 60,000. */
const room = 57_700;
const cutNote = '\n\n*(Cut here: the rest did not fit.)*';
/** Unseen by readers, but GitHub no longer recognises what it splits. */
const gap = '\u200B';

/** Markdown that pings nobody, closes nothing, embeds nothing, leaves nothing open, and fits. */
export function safeBody(text: string): string {
  return fitted(text, escapeMentions);
}

/** A description can become a commit message, where a keyword closes an issue even from inside code. */
export function safePullBody(text: string): string {
  return fitted(text, (part) => withoutClosingKeywords(escapeMentions(part)));
}

/** A commit's message is not Markdown, but it can ping and close all the same. */
export function safeCommitMessage(text: string): string {
  return withoutClosingKeywords(text.replace(/(?<![a-z\d])@(?=\w)/gi, `@${gap}`));
}

export function safeTitle(text: string): string {
  const title = escapeProse(cutAt(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), 1000));
  return title.length > 250 ? `${cutAt(title, 249)}…` : title || 'Untitled';
}

/** Cuts before it defuses, since a cut can turn the end of a code sample into prose. */
function fitted(text: string, escape: (part: string) => string): string {
  const whole = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/, '');
  for (let length = room; ;) {
    const part = cutAt(whole, length);
    const body = escape(withFenceClosed(part) + (part === whole ? '' : cutNote));
    if (body.length <= room) return body;
    length = Math.floor((part.length * room) / body.length) - 100;
  }
}

/** At a line's end if one is near, and never inside a character. */
function cutAt(text: string, length: number): string {
  if (text.length <= length) return text;
  const lineEnd = text.lastIndexOf('\n', length);
  return text
    .slice(0, lineEnd > Math.max(0, length - 500) ? lineEnd : length)
    .replace(/[\uD800-\uDBFF]$/, '');
}

/** HTML and footnotes are never let through, so the text is read as it will be without any. */
function passagesOf(text: string, tables = true): Passage[] {
  return readMarkdown(text, { html: false, footnotes: false, tables });
}

/** A fence in a quote or a list ends with that, and swallows nothing. */
function withFenceClosed(text: string): string {
  const last = passagesOf(text).at(-1)?.block;
  return last?.kind === 'code' && last.depth === 0 && last.openFence ? `${text}\n${last.openFence}` : text;
}

/** Defusing can change what counts as code, so it is repeated until nothing changes. */
function escapeMentions(text: string, rounds = 3): string {
  if (escapeProse(text) === text) return text;
  if (rounds === 0) return escapeProse(text);
  let position = 0;
  let result = '';
  for (const { start, end } of safeCode(text)) {
    result += escapeProse(text.slice(position, start)) + text.slice(start, end);
    position = end;
  }
  result += escapeProse(text.slice(position));
  return result === text ? text : escapeMentions(result, rounds - 1);
}

/** GitHub gives up on lists that are nested about 100 deep, and reads on differently from there. */
const deepestTrusted = 32;

/** Code that GitHub is sure to show as code: it is code whether or not a table is taken for one. */
function safeCode(text: string): Span[] {
  const ends = new Map(codeIn(passagesOf(text, false)).map(({ start, end }) => [start, end]));
  return codeIn(passagesOf(text)).filter(({ start, end }) => ends.get(start) === end);
}

function codeIn(passages: readonly Passage[]): Span[] {
  if (passages.some(({ block }) => block.depth > deepestTrusted)) return [];
  return passages.flatMap(({ block, inlines, doubtful }): Span[] => {
    if (block.kind !== 'prose') return block.kind === 'code' ? [block] : [];
    // A line that opens HTML or a footnote ends the paragraph, even in the middle of a span.
    const mayEndEarly = /\n *(?:<[a-z/!?]|\[\^)/i.test(block.source);
    return doubtful || mayEndEarly ? [] : inlines.filter(({ kind }) => kind === 'code');
  });
}

const live = new RegExp(
  [
    String.raw`(?<![a-z\d])@(?=[\w&\\])`,
    String.raw`&(?:#0{0,8}64|#x0{0,8}40|commat);(?!${gap})`,
    // HTML and comments, but not a link in angle brackets.
    String.raw`<(?=[a-z/!?])(?!https?://[\w./?=&#%:~+-]*>)`,
    // Images, which would make a reader's browser fetch an address, and footnotes, which move text.
    String.raw`!(?=\[)`,
    String.raw`\[(?=\^)`,
  ].join('|'),
  'gi',
);

function escapeProse(text: string): string {
  const withLinksIntact = text.replace(/https?:\/\/[\w./@-]+/g, (url) => url.replaceAll('/@', '/%40'));
  return withoutClosingKeywords(withLinksIntact.replace(live, `$&${gap}`));
}

const closingKeyword =
  /(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_~`[(<>\\]*(?:#\d|&#|&num;|gh-\d|https?:|[\w.-]{1,100}\/[\w.-]{1,100}#\d))/gi;

function withoutClosingKeywords(text: string): string {
  return text.replace(closingKeyword, (word) => word.slice(0, 1) + gap + word.slice(1));
}

// The hidden comment by which Steward knows its own posts.

const marker = /^<!-- steward:([a-z\d]+)(?:_(\w+))? -->\s*/i;

/** It comes first, where no text can stand before it or swallow it. */
export function withMarker({ key, stamp }: Pick<Outgoing, 'key' | 'stamp'>, body: string): string {
  return `<!-- steward:${key}${stamp ? `_${stamp}` : ''} -->\n\n${body}`;
}

export function readMarker(body: string): { key: string; stamp?: string; text: string } | undefined {
  const [whole = '', key, stamp] = marker.exec(body) ?? [];
  return key === undefined ? undefined : { key, stamp, text: body.slice(whole.length) };
}
