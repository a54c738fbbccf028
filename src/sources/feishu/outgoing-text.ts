import { createHash } from 'node:crypto';
import type { Outgoing } from '../../intake/source.ts';

/** A character takes at most 7 bytes as JSON inside JSON, so this many stay below Feishu's 150 KB. */
const room = 20_000;
const cutNote = '\n\n(Cut here: the rest did not fit.)';

/** Mentions, style tags, and the placeholders by which Feishu writes mentions. */
const live = /<(?=[\s/\p{Cf}]*(?:at|[bius]\s*>))|@(?=_(?:all|user_))/giu;

const digest = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Feishu takes one message for each value, for an hour. */
export const uuidOf = (key: string): string => digest(key).toString('hex', 0, 20);

/**
 * History does not show the uuid, so the key also travels as the last line, where no text can follow it.
 * It has no digits, which a data-loss check could take for a phone number.
 */
function keyLine(key: string): string {
  const letters = digest(key)
    .subarray(20)
    .map((byte) => 97 + (byte % 26));
  return `\n\nref ${String.fromCharCode(...letters)}`;
}

export const hasKey = (text: string, key: string): boolean => `\n\n${text}`.endsWith(keyLine(key));
export const withoutKey = (text: string): string => text.replace(/(?:^|\n\n)ref [a-z]{12}$/, '');

/** Text that pings nobody and fits, with its key. */
export function textOf({ key, text, comments = [] }: Outgoing): string {
  const notes = comments.map(({ path, line, text: said }) => `${path}:${line}\n${said}`);
  const whole = [text, ...notes].join('\n\n').trim();
  const part = whole.length > room ? whole.slice(0, room).replace(/[\uD800-\uDBFF]$/, '') + cutNote : whole;
  return part.replace(live, (sign) => (sign === '<' ? '＜' : '＠')) + keyLine(key);
}
