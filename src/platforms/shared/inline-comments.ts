import type { EarlierComment, InlineComment, InlinePlace } from '../../domain/trigger.ts';
import type { InlinePayload } from './items.ts';

/** An inline comment, with the comments before it in its inline thread. */
export type Threaded = InlinePayload & { readonly earlier?: readonly EarlierComment[] };

const linesOfContext = 8;
const longestHunk = 8000;
/** Of an inline thread, its first comment is kept and this many of the latest. */
const repliesKept = 4;
const longestEarlier = 4000;

/** Oldest first. */
export function threaded(inlines: readonly InlinePayload[]): Threaded[] {
  const threads = new Map<number, readonly EarlierComment[]>();
  return inlines
    .toSorted((a, b) => a.id - b.id)
    .map((inline) => {
      const root = inline.in_reply_to_id ?? inline.id;
      const earlier = threads.get(root) ?? [];
      const text = inline.body.length > longestEarlier ? undefined : inline.body;
      const all = [...earlier, { author: inline.user.login, text: text ?? tooLong(inline) }];
      threads.set(root, [...all.slice(0, 1), ...all.slice(1).slice(-repliesKept)]);
      return earlier.length > 0 ? { ...inline, earlier } : inline;
    });
}

/** It is left out whole, since a cut could show text that its Markdown hides. */
function tooLong({ id }: InlinePayload): string {
  return `[c${id} is too long to repeat here. Read the thread for it.]`;
}

export function toInlineComment(inline: Threaded): InlineComment {
  return {
    id: `c${inline.id}`,
    // A reply goes to the first comment of an inline thread.
    anchor: String(inline.in_reply_to_id ?? inline.id),
    text: inline.body,
    ...toInlinePlace(inline),
  };
}

export function toInlinePlace(inline: Threaded): InlinePlace {
  const { path, earlier, original_commit_id: commit } = inline;
  // Once its lines have changed, GitHub gives only those of the commit that was commented on.
  const isOutdated = !inline.line;
  const line = isOutdated ? inline.original_line : inline.line;
  if (!line || inline.subject_type === 'file') return { path, line: null, ...(earlier && { earlier }) };
  const startLine = isOutdated ? inline.original_start_line : inline.start_line;
  const side = inline.side === 'LEFT' ? 'base' : 'head';
  // A range from a removed line to an added one has no single pair of line numbers. Its hunk shows it.
  const isRange = startLine && (inline.start_side ?? inline.side) === inline.side;
  const hunk = endOfHunk(inline.diff_hunk, Math.abs(line - (startLine ?? line)) + 1, side);
  return {
    path,
    line,
    side,
    ...(isRange && { startLine }),
    ...(isOutdated && commit && { outdatedSince: commit }),
    ...(hunk && { hunk }),
    ...(earlier && { earlier }),
  };
}

/** The forge's hunk ends at the comment's last line, and may begin a whole file earlier. */
function endOfHunk(hunk: string, commented: number, side: 'base' | 'head'): string {
  const lines = hunk.split('\n');
  const otherSide = side === 'base' ? '+' : '-';
  const onSide = lines.flatMap((line, index) => (line.startsWith(otherSide) ? [] : index));
  const kept = lines.slice(onSide.at(-commented - linesOfContext) ?? 0).join('\n');
  return kept.slice(-longestHunk).replace(/^[\uDC00-\uDFFF]/, '');
}
