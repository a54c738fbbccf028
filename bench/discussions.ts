// What the rows on long threads share.
import assert from 'node:assert/strict';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { use } from '../test/support/parts.ts';

const sentence = 'It still fails for me after the update, with the same message as before. ';

/** From one sentence to a dozen, and every fifth with a block of code. */
export function remarkAt(index: number): string {
  const code = index % 5 === 0 ? '\n\n```\nError: ENOENT\n    at open (node:fs:12)\n```' : '';
  return `Remark ${index}: ${sentence.repeat(1 + ((index * 7) % 12))}${code}`;
}

/** As the worker: reads each page of the thread, which must show every remark. */
export async function readEveryPage(turn: ScriptedTurn, thread: string, remarks: number): Promise<void> {
  const seen = new Set<string>();
  for (let page = 1, pages = 1; page <= pages; page++) {
    const text = await use(turn, 'read', { thread, page });
    pages = Number(/Page \d+ of (\d+)/.exec(text)?.[1]);
    for (const [label] of text.matchAll(/Remark \d+:/g)) seen.add(label);
  }
  assert.equal(seen.size, remarks);
}
