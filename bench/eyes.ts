import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { accept, decide } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, percentile, type Size, times } from './figure.ts';
import { arrival, withService } from './service.ts';

const WARM_UP = 2;
/** Lets what the last sample set off come to rest. */
const PAUSE = 300;

type Sample = () => Promise<number>;

export function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 4 : 40;
  return withService({}, (stage) =>
    withBareSignal(stage, async (bare) => {
      const eyes: Sample = () => untilEyes(stage);
      await pairs(WARM_UP, eyes, bare);
      const idle = await pairs(count, eyes, bare);
      for (let worker = 0; worker < 3; worker++) await keepBusy(stage);
      const busy = await pairs(count / 2, eyes, bare);

      const [ours, theirs] = idle.map((samples) => percentile(samples, 95));
      const [oursBusy, theirsBusy] = busy.map((samples) => duration(percentile(samples, 95)));
      return {
        title: `webhook to eyes reaction, p95 of ${count}`,
        measured: `${duration(ours)} (${times(ours / theirs)})`,
        baseline: `${duration(theirs)} for a bare \`signalWithStart\` to activity`,
        target: 'at most 8×',
        met: ours <= 8 * theirs,
        notes: [
          `The medians were ${idle.map(median).map(duration).join(' and ')}.`,
          `With three workers each spinning a core, the p95 of ${busy[0].length} was ${oursBusy} against ${theirsBusy}.`,
        ],
      };
    }),
  );
}

async function pairs(count: number, ...samplers: Sample[]): Promise<number[][]> {
  const samples = samplers.map((): number[] => []);
  for (let pair = 0; pair < count; pair++) {
    for (const [index, sample] of samplers.entries()) {
      await sleep(PAUSE);
      samples[index].push(await sample());
    }
  }
  return samples;
}

async function untilEyes(stage: Stage): Promise<number> {
  stage.agent.onEval((turn) => decide(turn, { decision: 'ignore' }));
  const start = Date.now();
  const issue = await stage.github.as('owner').openIssue('@steward-bot thank you');
  const end = await arrival(stage, `/issues/${issue.number}/reactions`);
  await stage.steward.expectDisposition(issue, 'decided');
  await stage.steward.settled();
  return end - start;
}

async function keepBusy(stage: Stage): Promise<void> {
  stage.agent.onEval(accept);
  const { turn } = await stage.working();
  void turn.sh('while :; do :; done');
}

/** A worker of its own on Steward's Temporal server, with a new workflow for each sample, as a new thread has. */
async function withBareSignal<T>(stage: Stage, use: (sample: Sample) => Promise<T>): Promise<T> {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const client: Client = await stage.temporal();
  const connection = await NativeConnection.connect({ address: client.connection.options.address });
  const taskQueue = 'bare';
  let arrivedAt = 0;
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: fileURLToPath(new URL('bare-workflow.ts', import.meta.url)),
    activities: { arrive: async () => void (arrivedAt = performance.now()) },
  });
  async function sample(): Promise<number> {
    const start = performance.now();
    const options = { workflowId: randomUUID(), taskQueue, signal: 'ring' };
    await (await client.workflow.signalWithStart('bare', options)).result();
    return arrivedAt - start;
  }
  return worker.runUntil(() => use(sample)).finally(() => connection.close());
}
