import { z } from 'zod';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Db } from './database.ts';
import { isPaused, writeFact } from './facts.ts';
import type { Problem } from './problems.ts';
import { allRepositories, findRepository, isUnserved } from './repositories.ts';

/** Another Steward with the same account in one repository, as its newest post shows it. */
const rival = z.object({ url: z.string(), seenAt: z.number(), isOlder: z.boolean() });
export type Rival = z.infer<typeof rival>;

/** The older Steward cannot see that the newer one has been stopped. */
const shownFor = 24 * 3_600_000;

/** Who a ticket was stopped by, when it was left to the other Steward. */
export const byRival = 'another Steward';

/** By the repository in which each was seen. */
export async function allRivals(db: Db): Promise<Map<RepositoryKey, Rival>> {
  const facts = db.selectFrom('facts').selectAll().where('name', '>', 'rival/').where('name', '<', 'rival/~');
  const seen = (await facts.execute()).map(
    ({ name, value }) => [name.slice('rival/'.length), rival.parse(JSON.parse(value))] as const,
  );
  return new Map(seen.filter(([, { isOlder, seenAt }]) => isOlder || Date.now() < seenAt + shownFor));
}

/** Given nothing, it forgets the one that was seen there. */
export function noteRival(db: Db, repository: RepositoryKey, seen: Rival | undefined): Promise<void> {
  return writeFact(db, `rival/${repository}`, seen && JSON.stringify(seen));
}

/** A chat, which has no key, is left to other Stewards only if every repository is. */
export async function givesWay(db: Db, repository: RepositoryKey | null | undefined): Promise<boolean> {
  const rivals = await allRivals(db);
  const isLeft = (key: RepositoryKey): boolean => rivals.get(key)?.isOlder === true;
  if (repository) return isLeft(repository);
  if (![...rivals.keys()].some(isLeft)) return false;
  return (await allRepositories(db)).every(({ key, state }) => state !== 'served' || isLeft(key));
}

/** While it does not, the repository's requests wait, and none is lost. */
export async function takesRequests(db: Db, repository: RepositoryKey | null | undefined): Promise<boolean> {
  return !(await isPaused(db)) && !(await givesWay(db, repository)) && !(await isUnserved(db, repository));
}

export async function rivalProblems(db: Db): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [key, { url, isOlder }] of await allRivals(db)) {
    const name = (await findRepository(db, key))?.name ?? key;
    const message =
      `Another Steward uses this account on ${name}: it posted ${url}. ` +
      `${isOlder ? 'This one' : 'That one'} is the newer, and takes no requests there. ` +
      'Stop one of the two, or take the repository out of its settings, then run `steward resume` on the one that stays.';
    problems.push({ kind: 'secondSteward', message, subject: `rival/${key}`, repository: key });
  }
  return problems;
}
