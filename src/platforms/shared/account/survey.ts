import { z } from 'zod';
import { parseJson } from '../../../domain/parse-json.ts';
import type { RepositoryKey } from '../../../domain/repository.ts';
import type { ListedRepository, Survey, SurveyedRepository, SurveyRequest } from '../../forge-account.ts';
import { RepositoryIds } from '../ids.ts';
import { overlap } from '../polling/cursor.ts';
import type { AccountAdapter } from './adapter.ts';
import { choosePolls, type ReadState, ReadStates, warmFor } from './due-polls.ts';
import { firstCursors, type Listings, listedSchema } from './listings.ts';

/** Up to this many repositories are simply polled. GitHub charges nothing for a read that shows no change. */
export const polledWithoutSurvey = 2;
/** For how many seconds a change may be missing from the forge's answer to a survey. */
const surveyLag = 30;

/** What a forge says of one repository. */
export interface Sighting {
  readonly number: number;
  /** In lower case. Absent if the repository is archived, or was not found. */
  readonly name?: string;
  /** When an issue or a pull request last changed. */
  readonly changedAt?: number;
}

export interface ChangeRequest {
  readonly repositories: readonly ListedRepository[];
  /** The numbers of those that changed lately. */
  readonly active: ReadonlySet<number>;
  /** Earlier changes were seen already. */
  readonly since: number;
  readonly isStarting: boolean;
  readonly signal: AbortSignal;
}

export interface Changes {
  readonly sightings: readonly Sighting[];
  /** The numbers of the repositories that the forge failed to answer for. */
  readonly unseen: readonly number[];
  readonly failure?: string;
}

const cursorSchema = z.object({
  listed: listedSchema,
  /** The next survey asks for the changes from this second on. */
  since: z.number(),
  /** The repositories of which each change before that second has been read, or is in `changedAt`. */
  covered: z.array(z.number()),
  changedAt: z.record(z.string(), z.number()),
});
type AccountCursor = z.infer<typeof cursorSchema>;

/**
 * Says which repositories need a poll. It holds what the forge shows against each repository's own cursor, so a
 * repository stays due until its batch is stored, whatever ends in between.
 */
export class Surveys {
  readonly #adapter: AccountAdapter;
  readonly #listings: Listings;
  readonly #states = new ReadStates();
  #round = 0;

  constructor(adapter: AccountAdapter, listings: Listings) {
    this.#adapter = adapter;
    this.#listings = listings;
  }

  /** With `skipsVisits`, a repository with no sign of a change gets a brief poll. */
  async next(request: SurveyRequest, skipsVisits: boolean): Promise<Survey> {
    const { repositories, signal } = request;
    const before: AccountCursor = cursorSchema.safeParse(parseJson(request.cursor ?? '')).data ?? {
      listed: {},
      since: this.#listings.latestAt,
      covered: [],
      changedAt: {},
    };
    const { cursors, listed } = await firstCursors(this.#listings, before.listed, repositories, signal);
    if (repositories.length <= polledWithoutSurvey) {
      const cursor: AccountCursor = { listed, since: this.#adapter.now(), covered: [], changedAt: {} };
      const due = repositories.map(({ key }) => ({ key, isBrief: skipsVisits }));
      return { cursor: JSON.stringify(cursor), firstCursors: cursors, due, misnamed: [] };
    }

    const { changes, since } = await this.#readChanges(request, before);
    const misnamed = this.#misnamed(repositories, changes.sightings);
    const changedAt = new Map(Object.entries(before.changedAt).map(([number, at]) => [Number(number), at]));
    for (const { number, changedAt: at = 0 } of changes.sightings)
      changedAt.set(number, Math.max(at, changedAt.get(number) ?? 0));

    const [covered, unseen] = [new Set(before.covered), new Set(changes.unseen)];
    const states = repositories.map((repository): ReadState => {
      const { key, entry, cursor } = repository;
      const read = this.#states.of(
        repository,
        new RepositoryIds(this.#adapter.name, key),
        cursor ?? cursors.get(key),
      );
      const at = changedAt.get(entry.number) ?? 0;
      return {
        ...read,
        changedAt: at >= read.start ? at : 0,
        isCovered: covered.has(entry.number) || read.readAt >= before.since,
        isUnseen: unseen.has(entry.number),
      };
    });
    const now = this.#adapter.now();
    const noted = states.filter(
      ({ changedAt: at, readAt }) => at > 0 && (now <= at + warmFor || readAt <= at + overlap),
    );
    const cursor: AccountCursor = {
      listed,
      since: changes.unseen.length > 0 ? before.since : since,
      covered: states.flatMap(({ number, isCovered }) => (isCovered ? number : [])),
      changedAt: Object.fromEntries(noted.map(({ number, changedAt: at }) => [number, at])),
    };
    const ready = new Set(repositories.flatMap(({ key, isReady }) => (isReady ? key : [])));
    const due = choosePolls(
      states.filter(({ key }) => ready.has(key)),
      { now, skipsVisits, round: this.#round++, isStarting: request.isStarting, ...this.#adapter.surveyor },
    );
    return { cursor: JSON.stringify(cursor), firstCursors: cursors, due, misnamed, trouble: changes.failure };
  }

  async #readChanges(
    { repositories, isStarting, signal }: SurveyRequest,
    { since, changedAt }: AccountCursor,
  ): Promise<{ changes: Changes; since: number }> {
    const began = performance.now();
    const changes = await this.#adapter.surveyor.changes({
      ...{ since, isStarting, signal },
      repositories: repositories.map(({ entry }) => entry),
      active: new Set(Object.keys(changedAt).map(Number)),
    });
    const took = Math.ceil((performance.now() - began) / 1000);
    return { changes, since: Math.max(since, this.#adapter.now() - took - surveyLag) };
  }

  /** Requests go by name, so a repository whose name another has taken must not be read before the next listing. */
  #misnamed(repositories: readonly SurveyedRepository[], sightings: readonly Sighting[]): RepositoryKey[] {
    const byNumber = new Map(repositories.map((each) => [each.entry.number, each]));
    const byName = new Map(repositories.map((each) => [each.entry.name, each]));
    return sightings.flatMap(({ number, name }) => {
      const own = byNumber.get(number);
      if (own && own.entry.name === name) return [];
      if (own || (name && this.#listings.covers(name))) this.#listings.doubt(number, name);
      const namesake = name ? byName.get(name) : undefined;
      return [name && own, namesake].flatMap((each) => (each ? each.key : []));
    });
  }
}
