import type { Outgoing } from '../source.ts';

/** A mention of the bot is written so, whatever the bot is called, since its name may hold spaces. */
export const handle = 'steward';

/** Stands for content that a model cannot be given. */
export const unread = (kind: string): string => `(${kind}, not shown)`;

/** A chat shows `<?php` and `<!--` as they were typed. In Markdown they would hide what follows, from the models too. */
export const withHtmlShown = (typed: string): string =>
  typed.replace(/```[^]*?```|`[^`\n]*`|(?<!\\)<(?=[!?])/g, (found) => (found === '<' ? '\\<' : found));

const longestReply = 20_000;
export const cutNote = '\n\n(Cut here: the rest did not fit.)';

/** Never inside a character. */
export const cutAt = (text: string, length: number): string =>
  text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');

/** A reply's words with those of its review, which a chat has no other place for. */
export function wholeText({ text, comments = [] }: Pick<Outgoing, 'text' | 'comments'>): string {
  const notes = comments.map(({ path, line, text: said }) => `${path}:${line}\n${said}`);
  const whole = [text, ...notes].join('\n\n').trim();
  return whole.length > longestReply ? cutAt(whole, longestReply) + cutNote : whole;
}

const statusRule = '\n\n────────\n';

export const withChatStatus = (words: string, status: string): string => words + statusRule + status;

export function withoutStatus(text: string): string {
  const start = text.lastIndexOf(statusRule);
  return start < 0 ? text : text.slice(0, start);
}
