import assert from 'node:assert/strict';
import { batchDetail } from '../src/app/queries/batches.ts';
import { eventually } from '../test/support/eventually.ts';
import { accept, deliver } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, repositoryCounts, type Size, timed, times } from './figure.ts';
import { usageOf } from './processes.ts';
import { withStage } from './service.ts';

const MOST_MS = 2000;
/** Processor time varies by this much between two runs of the same work. */
const NOISE = 1.1;

const names = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `acme/${prefix}-${index + 1}`);

interface Cost {
  readonly cpu: number;
  readonly forge: number;
  readonly model: number;
}

export function measure(size: Size): Promise<Figure[]> {
  const [many] = repositoryCounts(size);
  const few = size.quick ? 4 : 10;
  const repositories = [...names('warm', 3), ...names('single', few), ...names('wide', many)];
  const prepare = ({ github }: Stage): void => repositories.forEach((name) => github.addRepository(name));
  return withStage(
    { settings: { github: { repository: 'acme/*', pollInterval: '1h' } }, prepare },
    async (stage) => {
      const { steward } = stage;
      await steward.start();
      const costOf = costing(stage);
      const start = (pattern: string): Promise<string> =>
        steward.run('ask', '--yes', '--repository', pattern, 'Add a note');
      await costOf(3, () => start('acme/warm-*'));
      const single = await costOf(few, async () => {
        for (const name of names('single', few))
          await steward.run('ask', '--no-wait', '--repository', name, 'Add a note');
      });
      const batch = await costOf(many, () => start('acme/wide-*'));

      stage.agent.onTurn();
      const acceptances: number[] = [];
      for (let round = 0; round < 3; round++) {
        let said = '';
        acceptances.push(await timed(async () => (said = await start('acme/wide-*'))));
        const [id] = /B-\d+/.exec(said);
        assert.equal((await batchDetail(await steward.db(), id)).size, many);
        await steward.run('stop', id);
      }

      const words = ({ cpu, forge, model }: Cost): string =>
        `${duration(cpu)} of processor time, ${forge.toFixed(1)} forge calls, ${model.toFixed(1)} runs of a model`;
      return [
        {
          title: `\`steward ask\` accepts a batch over ${many} repositories, median of 3`,
          measured: duration(median(acceptances)),
          target: `under ${duration(MOST_MS)}`,
          met: median(acceptances) < MOST_MS,
        },
        {
          title: `a ticket of that batch, to its pull request, mean of all ${many}`,
          measured: `${words(batch)} (${times(batch.cpu / single.cpu)})`,
          baseline: `a single request, mean of ${few}: ${words(single)}`,
          target: 'no more',
          met: batch.cpu <= single.cpu * NOISE && batch.forge <= single.forge && batch.model <= single.model,
          notes: [
            `Processor time is the service's and Temporal's, and counts as equal within ${times(NOISE)}.`,
          ],
        },
      ];
    },
  );
}

/** Gives a way to measure what each of so many tickets costs. Each works in a repository that has had none before. */
function costing(stage: Stage): (count: number, ask: () => Promise<unknown>) => Promise<Cost> {
  const { agent, github, steward } = stage;
  let [runs, reviewed] = [0, 0];
  agent.onEval((turn) => (runs++, accept(turn)));
  agent.onTurn((turn) => (runs++, deliver(turn)));
  function soFar(): Cost {
    const { service, temporal } = usageOf(stage);
    return { cpu: service.cpu + temporal.cpu, forge: github.requests.length, model: runs };
  }
  return async (count, ask) => {
    const before = soFar();
    await ask();
    reviewed += count;
    const inReview = async (): Promise<number> =>
      (await steward.status()).tickets.filter(({ stage }) => stage === 'review').length;
    await eventually(async () => (await inReview()) === reviewed, {
      what: 'every pull request',
      timeout: count * 30_000,
    });
    await steward.settled();
    const after = soFar();
    const each = (part: keyof Cost): number => (after[part] - before[part]) / count;
    return { cpu: each('cpu'), forge: each('forge'), model: each('model') };
  };
}
