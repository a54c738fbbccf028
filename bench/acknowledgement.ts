import { setTimeout as sleep } from 'node:timers/promises';
import { type ScriptedModel, startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { arrival, withService } from './service.ts';

const WRITE_INTERVAL = 1000;
const LARGEST_REQUEST = 8000;

interface Samples {
  readonly eyes: number[];
  readonly acknowledged: number[];
  /** Of the first request, which lists no open ticket. */
  readonly bytes: number;
}

export async function measure({ quick }: Size): Promise<Figure> {
  const direct = await sample('direct', quick ? 2 : 7);
  const agent = await sample('opencode', quick ? 1 : 3);
  const [ours, theirs] = [direct, agent].map(({ acknowledged }) => median(acknowledged));
  const all = direct.acknowledged.map(duration).join(', ');
  return {
    title: `webhook to acknowledgement, median of ${direct.acknowledged.length}, and the router's request`,
    measured: `${duration(ours)} (${times(ours / theirs)}), ${direct.bytes} bytes`,
    baseline: `${duration(theirs)} and ${agent.bytes} bytes with OpenCode as the router`,
    target: `at most 0.1×, under ${LARGEST_REQUEST} bytes`,
    met: ours <= theirs / 10 && direct.bytes < LARGEST_REQUEST,
    notes: [`From the first after the start: ${all}. The eyes came after ${duration(median(direct.eyes))}.`],
  };
}

/** Writes are paced as by default, and each ticket's worker starts beside its acknowledgement. */
async function sample(use: string, count: number): Promise<Samples> {
  const model: ScriptedModel = await startScriptedModel({
    router: () => [{ tool: 'decide', input: acceptance }],
  });
  const settings = {
    maxWorkers: count,
    github: { writeInterval: `${WRITE_INTERVAL}ms` },
    router: { ...model.settings, use },
  };
  const [eyes, acknowledged]: number[][] = [[], []];
  try {
    await withService(settings, async (stage) => {
      for (let done = 0; done < count; done++) {
        const start = Date.now();
        const { number } = await stage.github.as('owner').openIssue('@steward-bot add a note');
        eyes.push((await arrival(stage, `/issues/${number}/reactions`)) - start);
        acknowledged.push((await arrival(stage, `/issues/${number}/comments`)) - start);
        await Promise.all([stage.agent.nextTurn(), sleep(2 * WRITE_INTERVAL + 100)]);
      }
    });
    return { eyes, acknowledged, bytes: model.requests[0].bytes };
  } finally {
    await model.close();
  }
}
