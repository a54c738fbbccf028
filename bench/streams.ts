// Whether open event streams slow an acknowledgement. Samples with and without them take turns, on one service.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.ts';
import { type ScriptedModel, startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { arrival, withService } from './service.ts';

const STREAMS = 50;
const TOLERANCE = 1.1;
/** Longer than the service takes to pass an event on, so that no sample overlaps the one before. */
const PAUSE = 500;

export async function measure({ quick }: Size): Promise<Figure> {
  const pairs = quick ? 3 : 20;
  const model: ScriptedModel = await startScriptedModel({
    router: () => [{ tool: 'decide', input: acceptance }],
  });
  const [without, withStreams]: number[][] = [[], []];
  // One worker holds the only slot, so that no later ticket starts work beside a sample.
  const settings = { maxWorkers: 1, router: { ...model.settings, use: 'direct' } };
  await withService(settings, async (stage) => {
    const link = new URL((await stage.steward.run('panel')).trim());
    await acknowledgement(stage);
    await stage.agent.nextTurn();
    await acknowledgement(stage);
    for (let pair = 0; pair < pairs; pair++) {
      for (const count of pair % 2 === 0 ? [0, STREAMS] : [STREAMS, 0]) {
        const closing = new AbortController();
        const streams = await Promise.all(Array.from({ length: count }, () => listen(link, closing.signal)));
        await sleep(PAUSE);
        (count === 0 ? without : withStreams).push(await acknowledgement(stage));
        await eventually(() => streams.every(({ text }) => text.includes('"type":"ticket"')), {
          what: 'the new ticket on every stream',
        });
        closing.abort();
      }
    }
  }).finally(() => model.close());
  const [ours, theirs] = [withStreams, without].map(median);
  return {
    title: `webhook to acknowledgement with ${STREAMS} open event streams, median of ${pairs}`,
    measured: `${duration(ours)} (${times(ours / theirs)})`,
    baseline: `${duration(theirs)} with none`,
    target: `at most ${TOLERANCE}×`,
    met: ours <= TOLERANCE * theirs,
    notes: [
      `With none, samples ran from ${duration(Math.min(...without))} to ${duration(Math.max(...without))}.`,
    ],
  };
}

async function acknowledgement(stage: Stage): Promise<number> {
  const start = Date.now();
  const { number } = await stage.github.as('owner').openIssue('@steward-bot add a note');
  return (await arrival(stage, `/issues/${number}/comments`)) - start;
}

/** `text` grows until the signal. */
async function listen(link: URL, signal: AbortSignal): Promise<{ text: string }> {
  const headers = { authorization: `Bearer ${link.searchParams.get('token')}` };
  const response = await fetch(new URL('/api/v1/events', link), { headers, signal });
  assert.equal(response.status, 200);
  const stream = { text: '' };
  const gather = new WritableStream({
    write: (piece) => void (stream.text += Buffer.from(piece).toString()),
  });
  response.body.pipeTo(gather).catch(() => undefined);
  return stream;
}
