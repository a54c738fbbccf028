import type { SeenRequest } from '../test/support/github/index.ts';
import { costOf as queryCost } from '../test/support/github/routes/graphql-repositories.ts';
import { DEFAULT_INTERVAL } from './idling.ts';

/** A person's token has so many REST calls an hour, and as many points of GraphQL. */
const HOURLY_QUOTA = 5000;

export function costOf(requests: readonly SeenRequest[]): { charged: number; points: number } {
  return {
    charged: requests.filter(({ charged, path }) => charged && path !== '/graphql').length,
    points: requests.reduce(
      (sum, { path, body }) => sum + (path === '/graphql' ? queryCost(body).points : 0),
      0,
    ),
  };
}

/** How much of each quota such polls take at the default interval. */
export function shareOfQuota(polls: readonly SeenRequest[][]): { largest: number; words: string } {
  const { charged, points } = costOf(polls.flat());
  const hours = (polls.length * DEFAULT_INTERVAL) / 3_600_000;
  const [rest, graphql] = [charged, points].map((used) => used / hours / HOURLY_QUOTA);
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  return {
    largest: Math.max(rest, graphql),
    words: `${percent(rest)} of the REST quota and ${percent(graphql)} of GraphQL's`,
  };
}
