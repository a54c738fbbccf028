import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { report } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, percentile, type Size, times } from './figure.ts';
import { arrival, withInstantRouter } from './service.ts';

const WARM_UP = 3;
/** Lets what the last sample set off come to rest. */
const PAUSE = 300;

type Sample = () => Promise<number>;
type Samples = Record<'eyes' | 'acknowledgement' | 'hop', number[]>;

export function measure({ quick }: Size): Promise<Figure[]> {
  const count = quick ? 4 : 40;
  return withInstantRouter({ maxWorkers: 4 }, (stage) =>
    withBareSignal(stage, async (hop) => {
      await sampleInTurn(stage, hop, WARM_UP);
      const idle = await sampleInTurn(stage, hop, count);
      for (let worker = 0; worker < 3; worker++) void (await stage.working()).turn.sh('while :; do :; done');
      const busy = await sampleInTurn(stage, hop, count / 2);
      return [
        figure('webhook to eyes reaction', idle.eyes, idle.hop, 1.5),
        figure('webhook to acknowledgement', idle.acknowledgement, idle.hop, 8),
        figure('the eyes with three busy workers', busy.eyes, busy.hop),
        figure('the acknowledgement with three busy workers', busy.acknowledgement, busy.hop),
      ];
    }),
  );
}

function figure(title: string, samples: number[], hops: number[], most?: number): Figure {
  const [ours, theirs] = [percentile(samples, 95), percentile(hops, 95)];
  return {
    title: `${title}, p95 of ${samples.length}`,
    measured: `${duration(ours)} (${times(ours / theirs)})`,
    baseline: `${duration(theirs)} for a bare \`signalWithStart\` to activity`,
    ...(most && { target: `at most ${most}×`, met: ours <= most * theirs }),
    notes: [`Medians of ${title}: ${duration(median(samples))} against ${duration(median(hops))}.`],
  };
}

/** Each request is accepted, and its worker answers at once. */
async function sampleInTurn(stage: Stage, hop: Sample, count: number): Promise<Samples> {
  const samples: Samples = { eyes: [], acknowledgement: [], hop: [] };
  for (let done = 0; done < count; done++) {
    await sleep(PAUSE);
    const start = Date.now();
    const issue = await stage.github.as('owner').openIssue('@steward-bot which guides are there?');
    samples.eyes.push((await arrival(stage, `/issues/${issue.number}/reactions`)) - start);
    samples.acknowledgement.push((await arrival(stage, `/issues/${issue.number}/comments`)) - start);
    await report(await stage.agent.nextTurn(), 'ready', { summary: 'Only the install guide.' });
    await stage.steward.expectTicket(issue, { outcome: 'completed' });
    await stage.steward.settled();
    await sleep(PAUSE);
    samples.hop.push(await hop());
  }
  return samples;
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
