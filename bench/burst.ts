import assert from 'node:assert/strict';
import { eventually } from '../test/support/eventually.ts';
import type { SeenRequest } from '../test/support/github/index.ts';
import { deliver } from '../test/support/parts.ts';
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, type Size, times } from './figure.ts';
import { usageOf } from './processes.ts';
import { withService } from './service.ts';

const isGit = ({ path }: SeenRequest): boolean => path.includes('.git/');
const isWrite = (seen: SeenRequest): boolean =>
  seen.method !== 'GET' && !isGit(seen) && !seen.path.endsWith('/graphql');

/** All but the rate are for one ticket. */
interface Burst {
  /** Tickets a minute. */
  readonly rate: number;
  readonly service: number;
  readonly temporal: number;
  readonly writes: number;
  readonly reads: number;
  readonly fetches: number;
}

/** One version after the other, since each takes both cores. */
export async function measure({ quick }: Size): Promise<Figure[]> {
  const count = quick ? 6 : 200;
  const ours = await withService({}, (stage) => burst(stage, count));
  const theirs = await withService({}, (stage) => burst(stage, count), '0.1.0');
  const cpu = ({ service, temporal }: Burst): number => service + temporal;
  const parts = ({ service, temporal, writes, reads, fetches }: Burst): string =>
    `${duration(service)} in the service, ${duration(temporal)} in Temporal, ` +
    `${writes.toFixed(1)} writes, ${reads.toFixed(1)} charged reads and ${fetches.toFixed(1)} fetches`;
  return [
    {
      title: `a burst of ${count} requests, each to its pull request and reply`,
      measured: `${ours.rate.toFixed(1)} tickets a minute (${times(ours.rate / theirs.rate)})`,
      baseline: `${theirs.rate.toFixed(1)} in 0.1.0`,
      target: 'at least 2×',
      met: ours.rate >= 2 * theirs.rate,
    },
    {
      title: 'processor time a ticket, of the service and Temporal',
      measured: `${duration(cpu(ours))} (${times(cpu(ours) / cpu(theirs))})`,
      baseline: `${duration(cpu(theirs))} in 0.1.0`,
      target: 'at most 0.5×',
      met: cpu(ours) <= cpu(theirs) / 2,
      notes: [`A ticket today: ${parts(ours)}. In 0.1.0: ${parts(theirs)}.`],
    },
  ];
}

export async function burst(stage: Stage, count: number): Promise<Burst> {
  const { github, agent } = stage;
  agent.onTurn((turn) => deliver(turn));
  const before = usageOf(stage);

  const start = Date.now();
  for (let left = count; left > 0; left--) await github.as('owner').openIssue('@steward-bot add a note');
  const answered = (): boolean => github.issues().every((issue) => issue.replies().length >= 2);
  await eventually(answered, { what: 'every result', timeout: count * 20_000 });
  const elapsed = Date.now() - start;

  assert.equal(github.pulls().length, count);
  const after = usageOf(stage);
  const each = (wanted: (seen: SeenRequest) => boolean): number =>
    github.requests.filter(wanted).length / count;
  return {
    rate: count / (elapsed / 60_000),
    service: (after.service.cpu - before.service.cpu) / count,
    temporal: (after.temporal.cpu - before.temporal.cpu) / count,
    writes: each(isWrite),
    reads: each((seen) => seen.charged && !isWrite(seen)),
    fetches: each(({ query }) => query.service === 'git-upload-pack'),
  };
}
