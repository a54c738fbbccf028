import type { SeenRequest } from '../test/support/github/index.ts';
import { type Figure, repositoryCounts, type Size } from './figure.ts';
import { DEFAULT_INTERVAL, type Idling, type Review, whileIdling } from './idling.ts';
import { shareOfQuota } from './quota.ts';

/** Half get a conflict, and half a check that fails. */
const MARKED = 20;
const TARGET = 10 * 60_000;
/** The first look at each pull request is over by then, if the target is met. */
const POLLS_BEFORE = TARGET / DEFAULT_INTERVAL;
const MOST_POLLS = 12 * POLLS_BEFORE;

interface Noticing {
  /** Until the last of each kind was in the ledger. Infinite if some never were. */
  readonly conflict: number;
  readonly check: number;
  /** Those of the last five minutes before anything happened. */
  readonly polls: readonly SeenRequest[][];
}

export async function measure(size: Size): Promise<Figure[]> {
  const tickets = size.quick ? 100 : 1000;
  const figures: Figure[] = [];
  for (const repositories of [1, ...repositoryCounts(size)]) {
    const { conflict, check, polls } = await whileIdling({ repositories, tickets, marked: MARKED }, notice);
    const calls = (polls.flat().length / polls.length).toFixed(1);
    figures.push({
      title:
        repositories === 1
          ? `the last of ${MARKED / 2} conflicts, and of as many late checks, is noticed among ${tickets} open tickets`
          : `the same with ${repositories} repositories`,
      measured: `${minutes(conflict)} and ${minutes(check)}`,
      baseline: repositories === 1 ? '11 hours in 0.1.0' : undefined,
      target: 'under 10 minutes',
      met: Math.max(conflict, check) < TARGET,
      notes: [`With ${repositories}, a poll before that made ${calls} calls: ${shareOfQuota(polls).words}.`],
    });
  }
  return figures;
}

const minutes = (time: number): string =>
  Number.isFinite(time)
    ? `${(time / 60_000).toFixed(1)} minutes`
    : `over ${(MOST_POLLS * DEFAULT_INTERVAL) / 60_000} minutes`;

/** Neither moves a pull request's stamp, so no list of changes shows them. */
async function notice({ rig, reviews, poll }: Idling): Promise<Noticing> {
  const calm: SeenRequest[][] = [];
  while (calm.length < POLLS_BEFORE) calm.push(await poll());
  const marked = reviews.filter(({ file }) => file);
  const [conflicting, failing] = [0, 1].map((half) => marked.filter((_, index) => index % 2 === half));
  for (const { repository, file } of conflicting)
    await repository.as('owner').push('main', { [file]: 'Another.\n' });
  for (const { repository, pull } of failing) await repository.ci(pull.head(), 'late', 'failure');

  let [conflict, check] = [Infinity, Infinity];
  for (let polls = 1; polls <= MOST_POLLS && Math.max(conflict, check) === Infinity; polls++) {
    await poll();
    const rows = await rig.db.selectFrom('triggers').select('body').where('due_at', 'is not', null).execute();
    const heads = rows.map(({ body }) =>
      body.kind === 'conflict' ? body.head : body.kind === 'ci' && body.failures.length > 0 && body.commit,
    );
    const timeFor = (wanted: readonly Review[]): number =>
      wanted.every(({ pull }) => heads.includes(pull.head())) ? polls * DEFAULT_INTERVAL : Infinity;
    [conflict, check] = [Math.min(conflict, timeFor(conflicting)), Math.min(check, timeFor(failing))];
  }
  return { conflict, check, polls: calm.slice(POLLS_BEFORE / 2) };
}
