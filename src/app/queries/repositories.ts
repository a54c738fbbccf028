import { oneLine } from '../../domain/markdown.ts';
import { readRepository } from '../../config/repository.ts';
import {
  coversName,
  type ForgeName,
  isPattern,
  labelRepositories,
  type Repository,
  type RepositoryKey,
} from '../../domain/repository.ts';
import type { Db } from '../../ledger/database.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { Refusal } from './refusal.ts';

const namesListed = 8;

/** The keys of the repositories that a list is to show. Nothing stands for all. */
export type RepositoryFilter = readonly RepositoryKey[] | undefined;

/** Gives what to call a repository: `owner/name`, after its forge if another forge has that name too. */
export type RepositoryLabels = (key: RepositoryKey) => string;

export async function repositoryLabels(db: Db): Promise<RepositoryLabels> {
  const labels = labelRepositories(await allRepositories(db));
  return (key) => labels.get(key) ?? key;
}

/** Only then is a repository worth showing. Those that are no longer served count, since their tickets stay. */
export async function hasSeveralRepositories(db: Db): Promise<boolean> {
  return (await allRepositories(db)).length > 1;
}

/** Those that go by a name now, or else those that once did. A served one outranks one that it took the name of. */
export function goingBy(name: string, known: readonly Repository[]): Repository[] {
  const ranks = [
    known.filter((each) => each.name === name && each.state !== 'gone'),
    known.filter((each) => each.name === name),
    known.filter((each) => each.formerNames.includes(name)),
  ];
  return ranks.find((rank) => rank.length > 0) ?? [];
}

/** A name without its owner becomes a pattern. */
export function selectorIn(written: string): { name: string; forge?: ForgeName | undefined } {
  const asked = written.trim().toLowerCase();
  return readRepository(asked) ?? { name: asked.includes('/') ? asked : `*/${asked}` };
}

/** By a name, an address, a pattern, or a name without its owner. Refuses what names none, or could mean several. */
export async function repositoriesNamed(db: Db, written: string): Promise<[Repository, ...Repository[]]> {
  const all = await allRepositories(db);
  const { name, forge } = selectorIn(written);
  const known = all.filter((each) => each.forge === (forge ?? each.forge));
  const [first, ...others] = isPattern(name)
    ? known.filter((each) => coversName(name, each.name))
    : goingBy(name, known);
  const shown = JSON.stringify(oneLine(written, 200));
  if (!first) {
    const fix = all.length > 0 ? `It has ${inWords(all, all)}.` : 'It learns of them at `steward start`.';
    throw new Refusal('unknown', `Steward has no repository that matches ${shown}. ${fix}`);
  }
  if (others.length > 0 && !isPattern(written))
    throw new Refusal(
      'invalid',
      `${shown} could mean ${inWords([first, ...others], all)}. Write one of those.`,
    );
  return [first, ...others];
}

export async function repositoryFilter(db: Db, written: string | undefined): Promise<RepositoryFilter> {
  return written === undefined ? undefined : (await repositoriesNamed(db, written)).map(({ key }) => key);
}

/** `why` says why a pattern will not do. */
export async function oneRepository(db: Db, written: string, why: string): Promise<Repository> {
  if (isPattern(written))
    throw new Refusal(
      'invalid',
      `${JSON.stringify(oneLine(written, 200))} is a pattern, but ${why}. Name one.`,
    );
  const [repository] = await repositoriesNamed(db, written);
  return repository;
}

function inWords(some: readonly Repository[], all: readonly Repository[]): string {
  const labels = labelRepositories(all);
  const names = some.slice(0, namesListed).map(({ key }) => labels.get(key));
  return names.join(', ') + (some.length > namesListed ? ` and ${some.length - namesListed} more` : '');
}
