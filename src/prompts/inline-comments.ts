import type { InlinePlace } from '../domain/trigger.ts';
import { literal, output, paragraphs, quoted } from './markup.ts';

/** Such as "`a.txt:137-151`", with the version of the file if that is not the head's. */
export function placeText({ path, line, startLine, side, outdatedSince }: InlinePlace): string {
  if (line === null) return literal(path);
  return [
    literal(`${path}:${startLine === undefined ? '' : `${startLine}-`}${line}`),
    side === 'base' && 'as it is on the base',
    outdatedSince && `as of commit ${literal(outdatedSince)} (those lines have changed since)`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The texts that `surroundings` shows. */
export function surroundingTexts({ hunk, earlier = [] }: InlinePlace): string[] {
  return [...(hunk ? [hunk] : []), ...earlier.map(({ text }) => text)];
}

/** What the comment's writer had in view. Other people wrote it, so it is no part of what they ask. */
export function surroundings({ hunk, earlier = [] }: InlinePlace, limit: number): string {
  return paragraphs(
    hunk ? `The diff, up to the last line that it is about:\n${output(hunk, limit)}` : '',
    ...earlier.map(
      ({ author, text }) =>
        `For context, ${literal(author)} wrote earlier in that inline thread:\n${quoted(text, limit)}`,
    ),
  );
}

export function suggestionNote(text: string): string {
  return /(```|~~~)suggestion/.test(text)
    ? 'Its `suggestion` block replaces exactly the lines that it is about.'
    : '';
}
