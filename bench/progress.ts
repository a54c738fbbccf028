import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.ts';
import { use } from '../test/support/parts.ts';
import { duration, type Figure, median, type Size } from './figure.ts';
import { withService } from './service.ts';

const TARGET = 5000;

/** Writes are paced as by default. Each worker reports as soon as it can, close behind its acknowledgement. */
export async function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 2 : 7;
  const samples: number[] = [];
  await withService({ maxWorkers: count, github: { writeInterval: '1s' } }, async (stage) => {
    for (let done = 0; done < count; done++) {
      const issue = await stage.github.as('owner').openIssue('@steward-bot add a note');
      const turn = await stage.agent.nextTurn();
      const start = Date.now();
      await use(turn, 'report', { state: 'progress', summary: 'Reading the guide.' });
      await eventually(() => issue.replies()[0]?.body.includes('Reading the guide.'), {
        what: 'the progress',
      });
      samples.push(Date.now() - start);
      // Requests then meet the service's rounds at different moments.
      await sleep(1000 / count);
    }
  });
  return {
    title: `a worker's first report to its sight in the status comment, median of ${count}`,
    measured: `${duration(median(samples))}, at most ${duration(Math.max(...samples))}`,
    target: `at most ${duration(TARGET)}`,
    met: Math.max(...samples) <= TARGET,
  };
}
