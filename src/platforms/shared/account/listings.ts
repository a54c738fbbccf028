import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { coversName, isPattern, type RepositoryKey } from '../../../domain/repository.ts';
import type { KnownRepository, ListedRepository, SurveyedRepository } from '../../forge-account.ts';
import { firstCursor } from '../polling/cursor.ts';
import type { AccountAdapter } from './adapter.ts';
import { type AccountListing, isSelectedBy, listRepositories } from './listing.ts';

/** For each name and pattern: when it was first served, and when it was last listed. Seconds by the forge's clock. */
export const listedSchema = z.record(z.string(), z.object({ start: z.number(), at: z.number() }));
type StoredListings = z.infer<typeof listedSchema>;

/** For how many seconds a new repository may be missing from a listing. */
const listingLag = 60;
const pollsPerListing = { patterns: 6, names: 30 };
const longestPause = 5 * 60_000;

interface TimedListing extends AccountListing {
  /** By the forge's clock, in seconds. */
  readonly began: number;
  readonly ended: number;
  /** By `performance.now()`. */
  readonly arrived: number;
}

/** An account's latest listing, and when the next is due. */
export class Listings {
  readonly #adapter: AccountAdapter;
  readonly #doubted = new Map<number, string | undefined>();
  #latest: TimedListing | undefined;
  #polls = 0;
  #isDoubted = false;

  constructor(adapter: AccountAdapter) {
    this.#adapter = adapter;
  }

  get latest(): TimedListing | undefined {
    return this.#latest;
  }

  get latestAt(): number {
    return this.#latest?.ended ?? this.#adapter.now();
  }

  get selectors(): readonly string[] {
    return this.#adapter.options.repositories;
  }

  get isDoubted(): boolean {
    return this.#isDoubted;
  }

  covers(name: string): boolean {
    return this.selectors.some((selector) => coversName(selector, name));
  }

  async read(known: readonly KnownRepository[], signal?: AbortSignal): Promise<AccountListing> {
    const adapter = this.#adapter;
    const request = { setting: `${adapter.name}.repository`, selectors: this.selectors, known };
    const asked = performance.now();
    this.#polls = 0;
    this.#isDoubted = false;
    const listing = await listRepositories(adapter.finder(signal), request);
    const [ended, arrived] = [adapter.now(), performance.now()];
    this.#latest = { ...listing, began: ended - Math.round((arrived - asked) / 1000), ended, arrived };
    return listing;
  }

  /** A repository was seen under a name that the listing does not give it. Says whether that is news. */
  doubt(number: number, name: string | undefined): boolean {
    if (this.#doubted.has(number) && this.#doubted.get(number) === name) return false;
    this.#doubted.set(number, name);
    this.#isDoubted = true;
    return true;
  }

  /** Counts a poll. A long listing is read less often, so that it costs about the same. */
  isDue(hasFailures: boolean): boolean {
    if (!this.#latest || this.#isDoubted) return true;
    const { repositories, problems } = this.#latest;
    const mayChange = hasFailures || problems.length > 0 || this.selectors.some(isPattern);
    const polls = Math.max(pollsPerListing[mayChange ? 'patterns' : 'names'], repositories.length / 50);
    return ++this.#polls >= Math.min(polls, longestPause / this.#adapter.options.pollInterval);
  }
}

/**
 * Where each repository that has no cursor begins: at the previous listing, so that what was asked before it was
 * discovered is read, and nothing older. Under a name or pattern that is new in the settings, it begins now.
 */
export async function firstCursors(
  listings: Listings,
  before: StoredListings,
  repositories: readonly SurveyedRepository[],
  signal: AbortSignal,
): Promise<{ cursors: Map<RepositoryKey, string>; listed: StoredListings }> {
  const { latest, selectors } = listings;
  const start = listings.latestAt + 1;
  const cursors = new Map<RepositoryKey, string>();
  let beginsNow = false;
  for (const { key, entry } of repositories.filter(({ cursor }) => cursor === undefined)) {
    const from = discoveredFrom(before, entry);
    // The only repository's own first poll tells its second's history apart, and so needs no wait.
    if (from === undefined && repositories.length === 1) continue;
    beginsNow ||= from === undefined;
    const cursor = firstCursor(from ?? start, entry.name);
    cursors.set(key, JSON.stringify(from === undefined ? { ...cursor, readAt: start } : cursor));
  }
  // Stamps are whole seconds. The rest of a start has usually taken this long already.
  const rest = (latest?.arrived ?? performance.now()) + 1000 - performance.now();
  if (beginsNow && rest > 0) await sleep(rest, undefined, { signal });

  const keyed = new Set(repositories.map(({ entry }) => entry.id));
  const isRecorded = latest?.repositories.every(({ id, archived }) => archived || keyed.has(id));
  const listed = selectors.map((selector): [string, StoredListings[string]] => {
    const earlier = before[selector] ?? { start, at: start };
    const isAnswered = isRecorded && latest?.answered.includes(selector);
    return [
      selector,
      isAnswered && latest ? { ...earlier, at: Math.max(earlier.at, latest.began) } : earlier,
    ];
  });
  return { cursors, listed: Object.fromEntries(listed) };
}

/** By the patterns of the last survey, which covered it then even if the settings now do so in other words. */
function discoveredFrom(listed: StoredListings, entry: ListedRepository): number | undefined {
  const times = Object.entries(listed).flatMap(([selector, earlier]) => {
    if (!isSelectedBy(selector, entry)) return [];
    const mayHaveLagged = entry.createdAt >= earlier.at - listingLag;
    return Math.max(earlier.start, mayHaveLagged ? Math.min(earlier.at, entry.createdAt) : earlier.at);
  });
  return times.length > 0 ? Math.min(...times) : undefined;
}
