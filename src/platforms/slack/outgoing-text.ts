// Markdown as Slack's markup. All that notifies anyone is written in angle brackets, and only links keep theirs.
import { cutAt } from '../chat/text.ts';

/** A section holds 3,000 characters, and Slack may split a text of more than 4,000 by itself. */
export const longestPart = 2900;
const fence = '```';
/** Unseen by readers, but Slack no longer recognises what it splits. */
const gap = '\u200B';

const entities: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escaped = (text: string): string => text.replace(/[&<>]/g, (sign) => entities[sign] ?? sign);

/** Only a pair of marks around words, so that a pattern of paths or a power keeps its stars. */
const emphasis = /(?<![\w/*~])(?<mark>\*\*|~~)(?<marked>[^\s/*](?:.{0,500}?[^\s/])??)\k<mark>(?![\w/*~])/g;

const inline = new RegExp(
  [
    String.raw`(?<code>\x60\x60 .{1,300}? \x60\x60|\x60[^\x60]{1,300}\x60)`,
    String.raw`!?\[(?<label>[^[\]]{0,200})\]\((?<target>https?://[^\s<>|()]{1,1000})\)`,
    String.raw`<(?<angled>https?://[^\s<>|]{1,1000})>`,
    String.raw`(?<bare>https?://[^\s<>|\x60"]{0,1000}[\w/=#-])`,
    emphasis.source,
    String.raw`(?<crowd>@(?=channel\b|here\b|everyone\b))`,
    '[&<>]',
  ].join('|'),
  'gi',
);

function prose(line: string): string {
  let [result, end] = ['', 0];
  for (const { 0: whole, index, groups = {} } of line.matchAll(inline)) {
    const { label, target, angled, bare, mark = '', marked, crowd } = groups;
    const address = target ?? angled ?? bare;
    result += line.slice(end, index);
    if (address) result += `<${escaped(address)}${label ? `|${escaped(label)}` : ''}>`;
    else if (marked) result += mark.charAt(0) + prose(marked) + mark.charAt(0);
    else result += crowd ? crowd + gap : escaped(whole);
    end = index + whole.length;
  }
  return result + line.slice(end);
}

/** Slack has no headings, and no bold within bold. */
const heading = (title: string): string =>
  `*${title.replace(emphasis, (whole, mark: string, marked: string) => (mark === '**' ? marked : whole))}*`;

const asCode = (line: string): string => escaped(line).replaceAll(fence, `\`${gap}\`\``);

/** A line in pieces that each fit, though escaping makes some signs five times as long. */
function* splitLine(line: string, convert: (text: string) => string, room: number): Generator<string> {
  const whole = convert(line);
  if (whole.length <= room) {
    yield whole;
    return;
  }
  for (let start = 0; start < line.length;) {
    const most = cutAt(line.slice(start, start + room), Math.floor(room / 5));
    const isLast = start + most.length === line.length;
    const piece = isLast ? most : most.slice(0, most.lastIndexOf(' ') + 1) || most || line.charAt(start);
    yield convert(piece);
    start += piece.length;
  }
}

/** The text as messages of at most `longest` characters. A block of code is closed at a message's end, and opened again. */
export function splitIntoParts(markdown: string, longest = longestPart): [string, ...string[]] {
  const room = longest - 2 * `${fence}\n`.length;
  const parts: string[] = [];
  let part = '';
  let opener = '';
  function add(piece: string, separator: string): void {
    if (part.length + piece.length >= room && part.trim()) {
      parts.push(opener ? `${part}\n${fence}` : part);
      part = opener ? `${fence}\n${piece}` : piece;
    } else part = part.trim() ? part + separator + piece : piece;
  }

  for (const line of markdown.split(/\r\n?|\n/)) {
    const [, marks = '', info = ''] = /^ {0,8}(`{3,}(?!`)|~{3,}(?!~))([^`]*)$/.exec(line) ?? [];
    if (marks && !opener) {
      add(fence, '\n');
      opener = marks;
    } else if (opener && marks.startsWith(opener) && !info.trim()) {
      part += `\n${fence}`;
      opener = '';
    } else {
      const text = opener ? line : line.replace(/^#{1,6} +(\S.*)/, (_, title: string) => heading(title));
      let separator = '\n';
      for (const piece of splitLine(text, opener ? asCode : prose, room)) {
        add(piece, separator);
        separator = '';
      }
    }
  }
  const last = opener ? `${part}\n${fence}` : part;
  const [first = '…', ...others] = last.trim() ? [...parts, last] : parts;
  return [first, ...others];
}
