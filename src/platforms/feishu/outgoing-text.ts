import { createHash } from 'node:crypto';
import type { Outgoing } from '../source.ts';

/** A character takes at most 7 bytes as JSON inside JSON, so this many stay below Feishu's 150 KB. */
const room = 20_000;
const cutNote = '\n\n(Cut here: the rest did not fit.)';

/** Mentions, style tags, and the placeholders by which Feishu writes mentions. */
const live = /<(?=[\s/\p{Cf}]*(?:at|[bius]\s*>))|@(?=_(?:all|user_))/giu;

const digest = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Feishu takes one message for each value, for an hour. */
export const uuidOf = (key: string): string => digest(key).toString('hex', 0, 20);

const hexDigits = '0123456789abcdef';
const hexLetters = 'ghijklmnopabcdef';
const lastLine = /(?:^|\n\n)ref ([a-z]{12})$/;

/**
 * History does not show the uuid, so the start of the key also travels as the last line, where no text can follow
 * it. It is spelt without digits, which a data-loss check could take for a phone number.
 */
function lettersOf(key: string): string {
  const start = /^[\da-f]{12}/.exec(key)?.[0];
  return start?.replace(/./g, (digit) => hexLetters.charAt(hexDigits.indexOf(digit))) ?? hashedLettersOf(key);
}

/** For a key that is not hexadecimal. The replies of release 0.1.0 all have this form. */
function hashedLettersOf(key: string): string {
  const letters = digest(key)
    .subarray(20)
    .map((byte) => 97 + (byte % 26));
  return String.fromCharCode(...letters);
}

export function hasKey(text: string, key: string): boolean {
  const letters = lastLine.exec(text)?.[1];
  return letters === lettersOf(key) || letters === hashedLettersOf(key);
}

/** The start of the key that a reply was sent with, if its last line spells one. */
export function keyStartOf(text: string): string | undefined {
  const letters = lastLine.exec(text)?.[1] ?? '';
  if (!/^[a-p]+$/.test(letters)) return undefined;
  return letters.replace(/./g, (letter) => hexDigits.charAt(hexLetters.indexOf(letter)));
}

const statusRule = '\n\n────────\n';

export const withChatStatus = (words: string, status: string): string => words + statusRule + status;

/** What one of Steward's messages says, without its key and its status. */
export function wordsOf(text: string): string {
  const said = text.replace(lastLine, '');
  const start = said.lastIndexOf(statusRule);
  return start < 0 ? said : said.slice(0, start);
}

/** Text that pings nobody and fits, with its key. */
export function replyText({ key, text, comments = [] }: Outgoing): string {
  const notes = comments.map(({ path, line, text: said }) => `${path}:${line}\n${said}`);
  const whole = [text, ...notes].join('\n\n').trim();
  const part = whole.length > room ? whole.slice(0, room).replace(/[\uD800-\uDBFF]$/, '') + cutNote : whole;
  return part.replace(live, (sign) => (sign === '<' ? '＜' : '＠')) + `\n\nref ${lettersOf(key)}`;
}
