import type { SeenRequest } from '../test/support/github/index.ts';
import { type Figure, repositoryCounts, type Size } from './figure.ts';
import { type Idling, whileIdling } from './idling.ts';
import { shareOfQuota } from './quota.ts';

const TICKETS = 10;
const MOST_CALLS = 15;
/** Half an hour, which takes in several listings. */
const POLLS = 180;

/** Enough to visit each ticket's threads once. */
const SETTLING = 12 * TICKETS;

type Polls = readonly SeenRequest[][];

export async function measure(size: Size): Promise<Figure[]> {
  const [hundred, thousand] = repositoryCounts(size);
  const count = size.quick ? 30 : POLLS;
  const onGitHub = (repositories: number): Promise<Polls> =>
    whileIdling({ repositories, tickets: TICKETS }, (idling) => pollsAfter(idling, SETTLING, count));
  const onGitea = (repositories: number): Promise<Polls> =>
    whileIdling({ forge: 'gitea', repositories, tickets: 0 }, (idling) => pollsAfter(idling, 10, count / 3));

  const [one, many, most] = [await onGitHub(1), await onGitHub(hundred), await onGitHub(thousand)];
  const [oneOnGitea, manyOnGitea] = [await onGitea(1), await onGitea(hundred)];
  const withQuota = (polls: Polls): string => `${callsIn(polls)}; ${shareOfQuota(polls).words}`;
  return [
    {
      title: `API calls an idle poll, ${hundred} repositories`,
      measured: withQuota(many),
      baseline: `${withQuota(one)} with one`,
      target: `at most ${MOST_CALLS}, and under a fifth of each quota`,
      met: mostIn(many) <= MOST_CALLS && shareOfQuota(many).largest < 0.2,
    },
    { title: `the same with ${thousand}`, measured: withQuota(most) },
    {
      title: `the same with ${hundred} on real Gitea`,
      measured: callsIn(manyOnGitea),
      baseline: `${callsIn(oneOnGitea)} with one`,
      target: `at most ${MOST_CALLS}`,
      met: mostIn(manyOnGitea) <= MOST_CALLS,
    },
  ];
}

/** What has only just been taken up is watched closely for a while, which is not idling. */
async function pollsAfter({ poll }: Idling, skipped: number, count: number): Promise<Polls> {
  const polls: SeenRequest[][] = [];
  while (polls.length < skipped + count) polls.push(await poll());
  return polls.slice(skipped);
}

const mostIn = (polls: Polls): number => Math.max(...polls.map(({ length }) => length));

const callsIn = (polls: Polls): string =>
  `at most ${mostIn(polls)}, and ${(polls.flat().length / polls.length).toFixed(1)} on average`;
