import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.ts';
import { startScriptedModel } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, repositoryCounts, type Size, timed, times } from './figure.ts';
import { DEFAULT_INTERVAL } from './idling.ts';
import { usageOf } from './processes.ts';
import { arrival, withStage } from './service.ts';

const MENTIONS = 5;
const MOST = 1.5;

interface Serving {
  readonly firstStart: number;
  readonly start: number;
  readonly memory: number;
  readonly acknowledged: number;
}

const measures: [keyof Serving, string, (value: number) => string][] = [
  ['acknowledged', `mention to acknowledgement by polling, mean of ${MENTIONS}`, duration],
  ['firstStart', 'the first start to ready', duration],
  ['start', 'a later start to ready', duration],
  ['memory', 'idle memory of the service and Temporal', (memory) => `${memory} MiB`],
];

export async function measure(size: Size): Promise<Figure[]> {
  const [hundred, thousand] = repositoryCounts(size);
  const [one, many, most] = [
    await serving(1, size),
    await serving(hundred, size),
    await serving(thousand, size),
  ];
  return measures.flatMap(([name, title, words]) => {
    const against = (value: number): string => `${words(value)} (${times(value / one[name])})`;
    return [
      {
        title: `${title}, ${hundred} repositories`,
        measured: against(many[name]),
        baseline: `${words(one[name])} with one`,
        target: `at most ${MOST}×`,
        met: many[name] <= MOST * one[name],
      },
      { title: `the same with ${thousand}`, measured: against(most[name]) },
    ];
  });
}

/** No webhook, and the default interval. */
async function serving(repositories: number, { quick }: Size): Promise<Serving> {
  const model = await startScriptedModel({ router: () => [{ tool: 'decide', input: acceptance }] });
  const names = Array.from({ length: repositories - 1 }, (_, index) => `acme/lib-${index + 1}`);
  const settings = {
    maxWorkers: 1,
    github: { repository: repositories > 1 ? 'acme/*' : 'acme/docs', pollInterval: `${DEFAULT_INTERVAL}ms` },
    router: { ...model.settings, use: 'direct' },
  };
  try {
    return await withStage({ settings, repositories: names }, async (stage) => {
      const { steward } = stage;
      const firstStart = await timed(() => steward.start());
      const starts: number[] = [];
      while (starts.length < (quick ? 1 : 3)) {
        await steward.stop();
        starts.push(await timed(() => steward.start()));
      }
      await afterIdlePoll(stage);
      const { service, temporal } = usageOf(stage);
      const acknowledged = await mention(stage, ['acme/docs', ...names]);
      return { firstStart, start: median(starts), memory: service.memory + temporal.memory, acknowledged };
    });
  } finally {
    await model.close();
  }
}

/** Waits out an interval without a request, and then the poll that follows it. */
async function afterIdlePoll({ github: { requests } }: Stage): Promise<void> {
  const isQuietFor = (time: number): boolean => Date.now() - (requests.at(-1)?.at ?? 0) > time;
  const timeout = 12 * DEFAULT_INTERVAL;
  await eventually(() => isQuietFor(DEFAULT_INTERVAL / 4), { what: 'a pause between polls', timeout });
  const before = requests.length;
  await eventually(() => requests.length > before && isQuietFor(500), { what: 'a poll', timeout });
}

/** Evenly spread over one interval and over the repositories, so that the mean is what people wait on average. */
async function mention(stage: Stage, names: readonly string[]): Promise<number> {
  const gap = DEFAULT_INTERVAL / MENTIONS;
  const polledAt = stage.github.requests.at(-1)?.at ?? 0;
  const waits = await Promise.all(
    Array.from({ length: MENTIONS }, async (_, index) => {
      await sleep(polledAt + (index + 0.5) * gap - Date.now());
      const name = names[Math.floor(((index + 0.5) / MENTIONS) * names.length)];
      const start = Date.now();
      const repository = stage.github.in(name);
      const { number } = await repository.as('owner').openIssue('@steward-bot add a note');
      // GitHub takes a repository by its id or by its name.
      const paths = [repository.id, name].map((place) => `/${place}/issues/${number}/comments`);
      return (await arrival(stage, paths)) - start;
    }),
  );
  return waits.reduce((sum, wait) => sum + wait, 0) / MENTIONS;
}
