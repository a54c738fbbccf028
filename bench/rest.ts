import { setTimeout as sleep } from 'node:timers/promises';
import { duration, type Figure, type Size, times } from './figure.ts';
import { usageOf } from './processes.ts';
import { type Version, versions, withStage } from './service.ts';
import { countActions } from './temporal-actions.ts';

const HOUR = 3_600_000;

interface AnHour {
  readonly actions: number;
  readonly service: number;
  readonly temporal: number;
}

/** The two versions rest side by side, since neither takes much of a core. Each length is a whole number of heartbeats. */
export async function measure({ quick }: Size): Promise<Figure[]> {
  const [ours, theirs] = await Promise.all(
    versions.map((version) => rest(version, quick ? 30_000 : 180_000)),
  );
  const cpu = ({ service, temporal }: AnHour): number => service + temporal;
  const parts = ({ service, temporal }: AnHour): string =>
    `${duration(service)} in the service and ${duration(temporal)} in Temporal`;
  return [
    {
      title: 'Temporal actions an idle hour',
      measured: `${ours.actions.toFixed(0)} (${times(ours.actions / theirs.actions)})`,
      baseline: `${theirs.actions.toFixed(0)} in 0.1.0`,
      target: 'at most 0.2×',
      met: ours.actions <= theirs.actions / 5,
    },
    {
      title: 'processor time an idle hour',
      measured: `${duration(cpu(ours))} (${times(cpu(ours) / cpu(theirs))})`,
      baseline: `${duration(cpu(theirs))} in 0.1.0`,
      target: 'at most 0.2×',
      met: cpu(ours) <= cpu(theirs) / 5,
      notes: [`Today: ${parts(ours)}. In 0.1.0: ${parts(theirs)}.`],
    },
  ];
}

/** It polls every 10 seconds, as by default, and has no ticket. The first third lets the start wear off. */
function rest(version: Version, length: number): Promise<AnHour> {
  return withStage({ version, settings: { github: { pollInterval: '10s' } } }, async (stage) => {
    const actionsSoFar = await countActions(stage);
    await stage.steward.start();
    await sleep(length / 2);
    const [actions, before] = [await actionsSoFar(), usageOf(stage)];
    await sleep(length);
    const after = usageOf(stage);
    const anHour = (amount: number): number => (amount * HOUR) / length;
    return {
      actions: anHour((await actionsSoFar()) - actions),
      service: anHour(after.service.cpu - before.service.cpu),
      temporal: anHour(after.temporal.cpu - before.temporal.cpu),
    };
  });
}
