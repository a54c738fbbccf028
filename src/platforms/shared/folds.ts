// `<details>` is the only HTML that is let through.
import type { Span } from '../../intake/markdown/syntax.ts';

const tag = /<details( open)?>(?:(\s*)<summary>([^\n]{0,500}?)<\/summary>)?|<\/details>/gi;
const deepest = 10;

interface Escapes {
  readonly markdown: (text: string) => string;
  readonly prose: (text: string) => string;
}

/**
 * Escapes a text but for its folds. A forge reads no Markdown from such a tag up to the next blank line, so code there
 * would be live. Each tag is therefore set apart, and the stretches between them are escaped one by one.
 */
export function escapeAroundFolds(text: string, code: readonly Span[], escape: Escapes): string {
  const parts: string[] = [];
  let [position, depth, next] = [0, 0, 0];
  for (const { 0: whole, 1: open, 2: space, 3: summary, index } of text.matchAll(tag)) {
    while ((code[next]?.end ?? Infinity) <= index) next += 1;
    const opens = !whole.startsWith('</');
    const startsLine =
      index === position || /(?:^|\n) {0,3}$/.test(text.slice(Math.max(0, index - 4), index));
    const isInCode = (code[next]?.start ?? Infinity) <= index;
    if (isInCode || (opens ? !startsLine || depth === deepest : depth === 0)) continue;
    const heading =
      summary === undefined ? '' : `${space ? '\n' : ''}<summary>${plain(summary, escape)}</summary>`;
    parts.push(
      stretch(text.slice(position, index), escape),
      opens ? `<details${open ? ' open' : ''}>${heading}` : '</details>',
    );
    position = index + whole.length;
    depth += opens ? 1 : -1;
  }
  if (position === 0) return escape.markdown(text);
  parts.push(stretch(text.slice(position), escape), ...Array<string>(depth).fill('</details>'));
  return parts.filter((part) => part !== '').join('\n\n');
}

const stretch = (text: string, { markdown }: Escapes): string => markdown(text.replace(/^\n+/, '').trimEnd());

const plain = (summary: string, { prose }: Escapes): string =>
  prose(summary.replace(/<\/?(?:b|strong|i|em|code)>/gi, '').replaceAll('<', '&lt;'));
