import assert from 'node:assert/strict';
import { eventually } from '../test/support/eventually.ts';
import type { SeenRequest } from '../test/support/github/index.ts';
import { deliver } from '../test/support/parts.ts';
import { duration, type Figure, type Size, times } from './figure.ts';
import { usageOf } from './processes.ts';
import { withService } from './service.ts';

/** GitHub allows 80 writes a minute and 500 an hour, and a ticket takes four. */
const CEILING = 20;

const isGit = ({ path }: SeenRequest): boolean => path.includes('.git/');
const isWrite = (seen: SeenRequest): boolean =>
  seen.method !== 'GET' && !isGit(seen) && !seen.path.endsWith('/graphql');

export function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 6 : 200;
  return withService({}, async (stage) => {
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
    const cpu = (part: 'service' | 'temporal'): string =>
      duration((after[part].cpu - before[part].cpu) / count);
    const rate = count / (elapsed / 60_000);
    const writes = each(isWrite);
    const reads = each((seen) => seen.charged && !isWrite(seen));
    const fetches = each(({ query }) => query.service === 'git-upload-pack');
    return {
      title: `a burst of ${count} requests, each to its pull request and reply`,
      measured: `${rate.toFixed(1)} tickets a minute (${times(rate / CEILING)}), ${writes.toFixed(1)} writes a ticket`,
      baseline: `GitHub's ceiling: ${CEILING} a minute, and 125 an hour`,
      target: 'at least 1.5×, at most 4 writes',
      met: rate >= 1.5 * CEILING && writes <= 4,
      notes: [
        `A ticket took ${reads.toFixed(1)} charged reads, ${fetches.toFixed(1)} fetches,`,
        `and processor time of ${cpu('service')} in the service and ${cpu('temporal')} in Temporal.`,
      ],
    };
  });
}
