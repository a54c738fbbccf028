// GitHub refuses a whole review if one of its comments is on a line that the diff does not show.
import { z } from 'zod';
import type { ReviewComment } from '../../domain/receipt.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Client } from './client.ts';
import { nothingOn } from './github-error.ts';
import { wellFormed } from './payloads.ts';
import { onThread } from './threads.ts';

const changedFile = z.object({ filename: z.string(), patch: z.string().optional() });
/** GitHub lists no more files than this. */
const mostFiles = 3000;
const rangesNamed = 20;

export async function misplaced(
  client: Client,
  thread: ThreadId,
  comments: readonly ReviewComment[],
): Promise<string[]> {
  if (comments.length === 0) return [];
  const listed = await onThread(client, thread, (number) => client.list(`pulls/${number}/files`)).catch(
    nothingOn(403, 404),
  );
  if (!listed) return [];
  const files = wellFormed(changedFile, listed);
  const byPath = new Map(files.map((file) => [file.filename, file]));
  return comments.flatMap(({ path, line }) => {
    const file = byPath.get(path);
    if (!file)
      return files.length >= mostFiles ? [] : [`${path}: the pull request does not change this file.`];
    const ranges = shownLines(file.patch ?? '');
    if (ranges.some(([first, last]) => first <= line && line <= last)) return [];
    if (ranges.length === 0) return [`${path}: the diff shows no line of this file as it is now.`];
    const named = ranges.slice(0, rangesNamed).map(([first, last]) => `${first}-${last}`);
    return [`${path}:${line} is outside the diff, which shows the lines ${named.join(', ')}.`];
  });
}

/** The first and last line of each hunk, in the new file. */
function shownLines(patch: string): [number, number][] {
  return [...patch.matchAll(/(?:^|\n)@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/g)]
    .map(([, start, count = '1']): [number, number] => [Number(start), Number(start) + Number(count) - 1])
    .filter(([first, last]) => first <= last);
}
