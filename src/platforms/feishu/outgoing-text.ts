import { createHash } from 'node:crypto';
import { wholeText } from '../chat/text.ts';
import type { Outgoing } from '../source.ts';

/** Mentions, style tags, and the placeholders by which Feishu writes mentions. */
const live = /<(?=[\s/\p{Cf}]*(?:at|[bius]\s*>))|@(?=_(?:all|user_))/giu;

const digest = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Feishu takes one message for each value, for an hour. */
export const keyAsUuid = (key: string): string => digest(key).toString('hex', 0, 20);

const hexDigits = '0123456789abcdef';
const hexLetters = 'ghijklmnopabcdef';
const lastLine = /(?:^|\n\n)ref ([a-z]{12})$/;

/**
 * History does not show the uuid, so the start of the key also travels as the last line, where no text can follow
 * it. It is spelt without digits, which a data-loss check could take for a phone number.
 */
function keyAsLetters(key: string): string {
  const start = /^[\da-f]{12}/.exec(key)?.[0];
  return (
    start?.replace(/./g, (digit) => hexLetters.charAt(hexDigits.indexOf(digit))) ?? keyAsHashedLetters(key)
  );
}

/** For a key that is not hexadecimal. The replies of release 0.1.0 all have this form. */
function keyAsHashedLetters(key: string): string {
  const letters = digest(key)
    .subarray(20)
    .map((byte) => 97 + (byte % 26));
  return String.fromCharCode(...letters);
}

export function hasKey(text: string, key: string): boolean {
  const letters = lastLine.exec(text)?.[1];
  return letters === keyAsLetters(key) || letters === keyAsHashedLetters(key);
}

/** The start of the key that a reply was sent with, if its last line spells one. */
export function readKeyStart(text: string): string | undefined {
  const letters = lastLine.exec(text)?.[1] ?? '';
  if (!/^[a-p]+$/.test(letters)) return undefined;
  return letters.replace(/./g, (letter) => hexDigits.charAt(hexLetters.indexOf(letter)));
}

export const withoutKey = (text: string): string => text.replace(lastLine, '');

/** Text that pings nobody, with its key. At 7 bytes a character, as JSON inside JSON, it stays below Feishu's 150 KB. */
export function replyText(reply: Outgoing): string {
  const defused = wholeText(reply).replace(live, (sign) => (sign === '<' ? '＜' : '＠'));
  return `${defused}\n\nref ${keyAsLetters(reply.key)}`;
}
