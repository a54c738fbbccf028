import type { Inline } from './inlines.ts';

/** Whether the code spans and escapes of a paragraph may be elsewhere for GitHub than for CommonMark. */
export function isDoubtful(source: string, inlines: readonly Inline[]): boolean {
  if (!/[`\\]/.test(source)) return false;
  const spans = inlines.filter(({ kind }) => kind === 'code');
  const before = spans.map(({ start }, index) => source.slice(spans[index - 1]?.end ?? 0, start));
  // After a backtick that opens no span, GitHub overlooks some of the spans that follow.
  if (before.some((text) => text.replace(/\\[^]/g, '').includes('`'))) return true;
  const outside = [...before, source.slice(spans.at(-1)?.end ?? 0)].join('` ');
  return outside.split(/[ \t\n]/).some(runsLinkIntoMark);
}

/** A bare link takes in the backticks and backslashes that touch it. */
function runsLinkIntoMark(word: string): boolean {
  const link = word.search(/:\/\/|www\./i);
  return link >= 0 && /[`\\]/.test(word.slice(link));
}
