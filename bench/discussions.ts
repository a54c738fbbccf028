// What the rows on long threads share.
import assert from 'node:assert/strict';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { use } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import type { Step } from './growth.ts';

const sentence = 'It still fails for me after the update, with the same message as before. ';

/** From one sentence to a dozen, and every fifth with a block of code. */
export function remarkAt(index: number): string {
  const code = index % 5 === 0 ? '\n\n```\nError: ENOENT\n    at open (node:fs:12)\n```' : '';
  return `Remark ${index}: ${sentence.repeat(1 + ((index * 7) % 12))}${code}`;
}

interface LongThread {
  /** As the `read` tool takes it. */
  readonly address: string;
  readonly remarks: number;
  mention(text: string): Promise<unknown>;
  expectReply(words: RegExp): Promise<unknown>;
}

/** Asks in the thread, has the worker read all of it, and gives two commands there. */
export async function playLongThread(agent: Stage['agent'], step: Step, thread: LongThread): Promise<void> {
  const turn = await step('a mention to the first turn', async () => {
    await thread.mention('fix this');
    await thread.expectReply(/On it/);
    return agent.nextTurn();
  });
  assert.ok(agent.evals.at(-1).prompt.includes(`Remark ${thread.remarks - 1}:`));
  await step('reading every page', () => readEveryPage(turn, thread.address, thread.remarks));
  for (const [command, answer] of [
    ['status', /T-\d+/],
    ['stop', /stopped/i],
  ] as const) {
    await step(`\`${command}\` in the thread`, async () => {
      await thread.mention(command);
      await thread.expectReply(answer);
    });
  }
}

/** As the worker: reads each page of the thread, which must show every remark. */
async function readEveryPage(turn: ScriptedTurn, thread: string, remarks: number): Promise<void> {
  const seen = new Set<string>();
  for (let page = 1, pages = 1; page <= pages; page++) {
    const text = await use(turn, 'read', { thread, page });
    pages = Number(/Page \d+ of (\d+)/.exec(text)?.[1]);
    for (const [label] of text.matchAll(/Remark \d+:/g)) seen.add(label);
  }
  assert.equal(seen.size, remarks);
}
