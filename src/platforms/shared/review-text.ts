// The words of a review's inline comment, with its suggestion.
import { fenced } from '../../domain/markdown.ts';
import type { ReviewComment } from '../../domain/receipt.ts';
import type { OutgoingText } from './outgoing-text.ts';

/** Such as `3` or `3-5`. */
export function commentedLines({ startLine, line }: ReviewComment): string {
  return startLine === undefined ? String(line) : `${startLine}-${line}`;
}

/** For a forge that applies suggestions. The block is added last, since defusing it would change the code. */
export function withSuggestionBlock(
  { text, suggestion }: ReviewComment,
  safeBody: OutgoingText['safeBody'],
): string {
  if (suggestion === undefined) return safeBody(text);
  // A block with one empty line would put that line in, where a block with none removes the lines.
  return `${safeBody(text)}\n\n${suggestion === '' ? '```suggestion\n```' : fenced(suggestion, 'suggestion')}`;
}

/** For a place that shows neither a range nor a suggestion: the words say both. */
export function spelledOut(comment: ReviewComment): string {
  const { text, startLine, suggestion } = comment;
  const lines = `${startLine === undefined ? 'line' : 'lines'} ${commentedLines(comment)}`;
  if (suggestion === undefined) return startLine === undefined ? text : `On ${lines}:\n\n${text}`;
  // It comes first, where no block that the text leaves open can swallow it.
  const change = suggestion === '' ? `Remove ${lines}.` : `Replace ${lines} with:\n\n${fenced(suggestion)}`;
  return `**Suggestion.** ${change}\n\n${text}`;
}
