// The parts of links and HTML. A search for one stops where the next of its kind could start, or after a fixed
// number of those, so trying it at every opener reads each character a bounded number of times.
import { htmlBlockNames, htmlRawNames } from 'micromark-util-html-tag-name';

/** A stretch of a text, by offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** What is read beside the plainest Markdown. */
export interface Dialect {
  readonly html: boolean;
  readonly tables: boolean;
  readonly footnotes: boolean;
}

/** Where a sticky pattern ends, if it matches at this offset. */
export function endOfMatch(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export const label = /\[(?![ \t\n]*\])(?:[^\\[\]]|\\[^]){1,1000}\]/y;
export const escape = /\\[!-/:-@[-`{-~]/y;
const space = /[ \t\n]*/y;
const spacedTitle = /[ \t\n]+(?:"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|\((?:\\[()]|[^()])*\))/y;
const angledAddress = /<(?:[^\\<>\n]|\\[^\n])*>/y;
/** As on GitHub. */
const deepestParentheses = 32;

/** The form in which two labels that name the same definition are equal. */
export function normalizeLabel(written: string): string {
  return written
    .replace(/[ \t\n]+/g, ' ')
    .replace(/^ | $/g, '')
    .toLowerCase()
    .toUpperCase();
}

export const afterSpace = (text: string, start: number): number => endOfMatch(space, text, start) ?? start;

export interface LinkTarget {
  /** As written. */
  readonly address: string;
  readonly addressEnd: number;
  /** After the title, if there is one. */
  readonly end: number;
}

export function targetAt(text: string, offset: number): LinkTarget | undefined {
  const start = afterSpace(text, offset);
  const addressEnd = text[start] === '<' ? endOfMatch(angledAddress, text, start) : endOfAddress(text, start);
  if (addressEnd === undefined) return undefined;
  const end = endOfMatch(spacedTitle, text, addressEnd) ?? addressEnd;
  return { address: text.slice(start, addressEnd), addressEnd, end };
}

/** GitHub lets an address end with parentheses still open. */
function endOfAddress(text: string, start: number): number | undefined {
  let depth = 0;
  let end = start;
  for (; text.charCodeAt(end) > 0x20; end++) {
    const character = text[end];
    if (character === '\\' && endOfMatch(escape, text, end)) end++;
    else if (character === '(' && ++depth > deepestParentheses) return undefined;
    else if (character === ')' && --depth < 0) return end;
  }
  return end;
}

const lineEnd = /[ \t]*(?=\n|$)/y;

export function definitionAt(
  text: string,
  start: number,
): { label: string; address: string; end: number } | undefined {
  const labelEnd = endOfMatch(label, text, start);
  if (labelEnd === undefined || text[labelEnd] !== ':') return undefined;
  const target = targetAt(text, labelEnd + 1);
  if (!target?.address) return undefined;
  const end = endOfMatch(lineEnd, text, target.end) ?? endOfMatch(lineEnd, text, target.addressEnd);
  if (end === undefined) return undefined;
  return { label: text.slice(start + 1, labelEnd - 1), address: target.address, end };
}

const blank = String.raw`[ \t\n]`;
const attribute = String.raw`${blank}+[a-z_:][\w.:-]*(?:${blank}*=${blank}*(?:[^ \t\n"'=<>\x60]+|'[^']*'|"[^"]*"))?`;
export const tag = new RegExp(
  String.raw`<[a-z][a-z\d-]*(?:${attribute})*${blank}*/?>|</[a-z][a-z\d-]*${blank}*>`,
  'iy',
);

/** HTML that runs until a closer, whatever it holds. */
export const htmlSections = [
  { opener: /<!(?=--)/y, closer: '-->' },
  { opener: /<\?/y, closer: '?>' },
  { opener: /<!\[CDATA\[/y, closer: ']]>' },
  { opener: /<![a-z]/iy, closer: '>' },
] as const;

const rawOpener = new RegExp(String.raw`^<(?:${htmlRawNames.join('|')})(?:[ \t>]|$)`, 'i');
const rawCloser = new RegExp(`</(?:${htmlRawNames.join('|')})>`, 'i');
const blockTag = new RegExp(String.raw`^</?(?:${htmlBlockNames.join('|')})(?:[ \t]|/?>|$)`, 'i');

/** If this line starts a block of HTML, the test for the block's last line. */
export function htmlBlockAt(line: string, inParagraph: boolean): ((line: string) => boolean) | undefined {
  if (!line.startsWith('<')) return undefined;
  if (rawOpener.test(line)) return (last) => rawCloser.test(last);
  const section = htmlSections.find(({ opener }) => endOfMatch(opener, line, 0));
  if (section) return (last) => last.includes(section.closer);
  const isLoneTag = !inParagraph && afterSpace(line, endOfMatch(tag, line, 0) ?? 0) === line.length;
  return isLoneTag || blockTag.test(line) ? (last) => last === '' : undefined;
}
