// The only ways by which text from people, programs or other models gets into a prompt. Limits are in characters.
import { code, fenced, oneLine } from '../domain/markdown.ts';
import { visibleCode, visibleText } from '../intake/visible-text.ts';

/** One request or message, at most. */
export const messageLimit = 250_000;

/** A text is cleaned whole. In a flood, each has so small a share that the longest are not worth that. */
const mostCleanedPerShown = 32;

/** Keeps both ends, since a request tends to come first or last. Cleaning comes first: a cut can unhide text. */
export function cleaned(text: string, limit: number): string {
  if (text.length > Math.max(2000, mostCleanedPerShown * limit))
    return `[${text.length} characters left out]`;
  const visible = visibleText(text);
  if (visible.length <= limit) return visible;
  const half = Math.floor(limit / 2);
  const gap = `[${visible.length - 2 * half} characters left out]`;
  return `${stretch(visible, 0, half)}\n${gap}\n${stretch(visible, visible.length - half, visible.length)}`;
}

export const quoted = (text: string, limit: number): string => fenced(cleaned(text, limit));

/** The end of a program's output. It is cleaned as code, since it is not Markdown. */
export function output(text: string, limit: number): string {
  const start = Math.max(0, text.length - limit);
  return fenced(
    (start > 0 ? '[earlier output left out]\n' : '') + visibleCode(stretch(text, start, text.length)),
  );
}

/** A title or another short piece of prose, within a line of the host's. */
export const phrase = (text: string, limit = 300): string => code(oneLine(visibleText(text), limit) || '…');

/** An id, login, path or command, within a line of the host's. */
export const literal = (text: string): string => code(visibleCode(oneLine(text, 1000)) || '…');

/** A slice whose ends move back rather than split a surrogate pair, which model APIs refuse. */
export function stretch(text: string, start: number, end: number): string {
  const whole = (index: number): number => (/[\uDC00-\uDFFF]/.test(text.charAt(index)) ? index - 1 : index);
  return text.slice(Math.max(0, whole(start)), whole(end));
}

/** The limit for each of several texts under which all fit the budget. Only the longest are cut. */
export function fairShare(lengths: readonly number[], budget: number): number {
  let left = budget;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return budget;
}

export const paragraphs = (...parts: string[]): string => parts.filter((part) => part !== '').join('\n\n');

export const bullets = (...items: string[]): string =>
  items.flatMap((item) => (item === '' ? [] : [`- ${item}`])).join('\n');

/** Nothing at all if it has no content. */
export function section(heading: string, ...parts: string[]): string {
  const body = paragraphs(...parts);
  return body && `# ${heading}\n\n${body}`;
}
