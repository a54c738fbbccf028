import { coversName, isPattern } from '../../../domain/repository.ts';
import type { KnownRepository, ListedRepository, RepositoryListing } from '../../forge-account.ts';
import { SourceError } from '../../source-error.ts';

export interface FoundRepository extends Omit<ListedRepository, 'namedAs' | 'owners'> {
  readonly ownerId: number;
  /** Why the account cannot write to it, and the fix. */
  readonly readOnly?: string;
}

export interface OwnersRepositories {
  readonly found: readonly FoundRepository[];
  /** How to give the account more of them. */
  readonly fix: string;
  /** Only where the forge says that the credential sees only some. */
  readonly hidden?: string;
}

/** A forge's answers for one listing. */
export interface RepositoryFinder {
  /** The repository that a name leads to, even after a renaming, or the words why there is none. */
  named(name: string): Promise<FoundRepository | string>;
  /** All that the account sees of one owner's. */
  ofOwner(owner: string): Promise<OwnersRepositories>;
}

export interface AccountListing extends RepositoryListing {
  /** The names and patterns that the forge answered for. The others keep what they had. */
  readonly answered: readonly string[];
}

interface ListingRequest {
  /** The settings' key, for messages. */
  readonly setting: string;
  readonly selectors: readonly string[];
  readonly known: readonly KnownRepository[];
}

interface Selection {
  readonly found?: readonly FoundRepository[];
  readonly problem?: string;
  readonly note?: string;
}

/** Up to this many names are asked for one by one, which costs less than listing their owners' repositories. */
const namesAskedAlone = 2;
const namesShown = 5;

export const ownerOf = (name: string): string => name.slice(0, name.indexOf('/'));

/** A name or pattern that fails is a problem, and keeps its repositories. Only if all fail does the listing. */
export async function listRepositories(
  finder: RepositoryFinder,
  request: ListingRequest,
): Promise<AccountListing> {
  const selecting = new Selecting(finder, request);
  const listed = new Map<string, ListedRepository>();
  const problems: string[] = [];
  const notes: string[] = [];
  const failures = new Map<string, SourceError>();
  for (const selector of request.selectors) {
    try {
      const { found = [], problem, note } = await selecting.select(selector);
      for (const each of found) listed.set(each.id, selecting.entryOf(each, selector, listed.get(each.id)));
      if (problem) problems.push(problem);
      if (note) notes.push(note);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      failures.set(selector, error);
    }
  }
  for (const [selector, error] of failures) {
    if (request.selectors.every((each) => failures.has(each))) throw error;
    problems.push(`Cannot list ${selector}: ${error.message}`);
    for (const entry of selecting.listedBefore(selector)) listed.set(entry.id, listed.get(entry.id) ?? entry);
  }
  return {
    repositories: [...listed.values()].sort((a, b) => a.name.localeCompare(b.name)),
    problems: [...new Set(problems)],
    notes,
    answered: request.selectors.filter((selector) => !failures.has(selector)),
  };
}

export function isSelectedBy(selector: string, { name, namedAs }: ListedRepository): boolean {
  return namedAs.includes(selector) || coversName(selector, name);
}

class Selecting {
  readonly #finder: RepositoryFinder;
  readonly #request: ListingRequest;
  readonly #known: ReadonlyMap<string, ListedRepository>;
  readonly #ownerIds: ReadonlyMap<string, number>;
  readonly #byOwner = new Map<string, Promise<OwnersRepositories>>();

  constructor(finder: RepositoryFinder, request: ListingRequest) {
    this.#finder = finder;
    this.#request = request;
    this.#known = new Map(request.known.map(({ entry }) => [entry.id, entry]));
    this.#ownerIds = new Map(request.known.flatMap(({ entry }) => Object.entries(entry.owners)));
  }

  async select(selector: string): Promise<Selection> {
    const selection = await (isPattern(selector) ? this.#matching(selector) : this.#named(selector));
    // Whoever takes a login that was given up can give Steward's account a repository under it, unasked.
    const taken = selection.found?.find(
      ({ name, ownerId }) => (this.#ownerIds.get(ownerOf(name)) ?? ownerId) !== ownerId,
    );
    if (!taken) return selection;
    const fix = `Set ${this.#request.setting} to the first account's new name, or give the second a stateDir of its own.`;
    return {
      problem: `${selector} is not served, since another account is now called ${ownerOf(taken.name)}. ${fix}`,
    };
  }

  listedBefore(selector: string): ListedRepository[] {
    return this.#request.known.flatMap(({ entry, isGone }) =>
      !isGone && isSelectedBy(selector, entry) ? entry : [],
    );
  }

  entryOf(
    { ownerId, ...found }: FoundRepository,
    selector: string,
    soFar?: ListedRepository,
  ): ListedRepository {
    return {
      ...found,
      namedAs: [...(soFar?.namedAs ?? []), ...(isPattern(selector) ? [] : [selector])],
      owners: { ...this.#known.get(found.id)?.owners, [ownerOf(found.name)]: ownerId },
    };
  }

  async #named(name: string): Promise<Selection> {
    const { selectors, setting } = this.#request;
    const owners = selectors.length > namesAskedAlone ? await this.#ofOwner(ownerOf(name)) : undefined;
    const found = owners?.found.find((each) => each.name === name) ?? (await this.#finder.named(name));
    if (typeof found === 'string') return { problem: found };
    if (found.archived)
      return { found: [found], problem: `${name} is archived. Unarchive it, or change ${setting}.` };
    return found.readOnly ? { problem: found.readOnly } : { found: [found] };
  }

  async #matching(pattern: string): Promise<Selection> {
    const { found: seen, fix, hidden } = await this.#ofOwner(ownerOf(pattern));
    const ids = new Set(seen.map(({ id }) => id));
    const all = [...seen];
    // A list can lag, and an item can slip between its pages, so only a direct answer takes a repository away.
    for (const { id, name } of this.listedBefore(pattern)) {
      const again = ids.has(id) ? '' : await this.#finder.named(name);
      if (typeof again !== 'string' && again.id === id) all.push(again);
    }
    const matching = all.filter(({ name }) => coversName(pattern, name));
    const found = matching.filter(({ readOnly, archived }) => archived || !readOnly);
    const readOnly = matching
      .filter(({ readOnly, archived }) => readOnly && !archived)
      .map(({ name }) => name);
    const leftOut = readOnly.length > 0 ? `Steward can only read ${listSome(readOnly)}. ` : '';
    if (found.every(({ archived }) => archived)) {
      const cause = `${pattern} matches no repository that Steward can write to${found.length > 0 ? ', other than archived ones' : ''}.`;
      return { found, problem: `${cause} ${leftOut}Check ${this.#request.setting}. ${hidden ?? fix}` };
    }
    const note =
      leftOut || hidden ? `${pattern} leaves repositories out. ${leftOut}${hidden ?? fix}` : undefined;
    return { found, note };
  }

  #ofOwner(owner: string): Promise<OwnersRepositories> {
    const listing = this.#byOwner.get(owner) ?? this.#finder.ofOwner(owner);
    this.#byOwner.set(owner, listing);
    return listing;
  }
}

function listSome(names: readonly string[]): string {
  const more = names.length - namesShown;
  return names.slice(0, namesShown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
