import type { SeenRequest } from '../test/support/github/index.ts';
import { duration, type Figure, median, type Size, timed } from './figure.ts';
import { whileIdling } from './idling.ts';
import { costOf } from './quota.ts';

const FEW = 10;
const IDLE_POLLS = 100;

interface Polls {
  /** The most requests that a poll made. */
  readonly most: number;
  readonly charged: number;
  readonly points: number;
  readonly milliseconds: number;
}

export async function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 30 : 1000;
  const [few, many] = [await idleWith(FEW), await idleWith(count)];
  return {
    title: `API requests per idle poll with ${count} open tickets`,
    measured: `at most ${many.most}, ${many.charged} charged in ${IDLE_POLLS} polls`,
    baseline: `at most ${few.most} with ${FEW}`,
    target: 'equal, at most 8, none charged',
    met: many.most === few.most && many.most <= 8 && many.charged + many.points === 0,
    notes: [
      `Those polls also took ${many.points} points of GraphQL's quota, against ${few.points}.`,
      `A poll took ${duration(many.milliseconds)} against ${duration(few.milliseconds)}.`,
    ],
  };
}

function idleWith(tickets: number): Promise<Polls> {
  return whileIdling({ repositories: 1, tickets }, async ({ reviews, poll }) => {
    const unread = new Set(reviews.flatMap(({ issue, pull }) => [issue, pull.number]));
    for (let polls = 0; unread.size > 0; polls++) {
      if (polls > 20 * tickets) throw new Error(`${unread.size} threads were never read.`);
      for (const { path } of await poll()) unread.delete(Number(/(?:issues|pulls)\/(\d+)$/.exec(path)?.[1]));
    }
    // A thread's first visit may leave something to look at again.
    for (let left = 4 * FEW; left > 0; left--) await poll();

    const polls: SeenRequest[][] = [];
    const spans: number[] = [];
    while (polls.length < IDLE_POLLS) spans.push(await timed(async () => polls.push(await poll())));
    return {
      most: Math.max(...polls.map(({ length }) => length)),
      ...costOf(polls.flat()),
      milliseconds: median(spans),
    };
  });
}
