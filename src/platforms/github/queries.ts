// GraphQL queries about many repositories at once.
import pLimit from 'p-limit';
import type { ListedRepository } from '../forge-account.ts';
import { SourceError } from '../source-error.ts';
import { GitHubApi } from './api.ts';
import { entryDetails } from './found.ts';
import type { GitHubIdentity } from './identity.ts';
import type { GitHubTransport } from './transport.ts';

export interface QueryGroup<T> {
  readonly api: GitHubApi;
  readonly items: readonly T[];
}

/** A query reaches only the repositories of one installation. */
export function byInstallation<T>(
  identity: GitHubIdentity,
  items: readonly T[],
  entryOf: (item: T) => ListedRepository,
): QueryGroup<T>[] {
  const groups = new Map<number | undefined, T[]>();
  for (const item of items) {
    const { installation } = entryDetails(entryOf(item));
    const group = groups.get(installation) ?? [];
    group.push(item);
    groups.set(installation, group);
  }
  return [...groups].map(([installation, items]) => ({
    api: new GitHubApi(identity.accessThrough(installation).transport),
    items,
  }));
}

const [largest, smallest] = [100, 25];
const successesToGrow = 30;
const atOnce = 4;
const pointsLow =
  "This hour's GraphQL points are nearly spent. Raise github.pollInterval, or give other programs an account of their own.";

/** GitHub ends a query after ten seconds, so after one that got no clear answer the next ask for half as much. */
export class BatchedQueries {
  /** Each installation has its own, since smaller queries cost more points. */
  readonly #paces = new Map<GitHubTransport, { size: number; successes: number }>();

  async each<T>(
    groups: readonly QueryGroup<T>[],
    ask: (api: GitHubApi, batch: readonly T[]) => Promise<void>,
    onFailure: (batch: readonly T[], error: SourceError) => void,
  ): Promise<void> {
    const attempts = groups.flatMap(({ api, items }) => {
      const pace = this.#paces.get(api.transport) ?? { size: largest, successes: 0 };
      this.#paces.set(api.transport, pace);
      const { size } = pace;
      const attempt = async (batch: readonly T[]): Promise<void> => {
        try {
          // No message can be read without a point, so the last ones are kept for that.
          if (api.transport.server.now < api.transport.pointsLowUntil)
            throw new SourceError(pointsLow, { kind: 'refused' });
          await ask(api, batch);
          if (++pace.successes % successesToGrow === 0) pace.size = Math.min(largest, 2 * size);
        } catch (error) {
          if (!(error instanceof SourceError)) throw error;
          if (error.fault.kind === 'unclear') [pace.size, pace.successes] = [Math.max(smallest, size / 2), 0];
          onFailure(batch, error);
        }
      };
      const limit = pLimit(atOnce);
      return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
        limit(attempt, items.slice(index * size, (index + 1) * size)),
      );
    });
    await Promise.all(attempts);
  }
}
