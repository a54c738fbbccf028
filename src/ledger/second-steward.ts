import { z } from 'zod';
import type { Db } from './database.ts';
import { isPaused, readFact, writeFact } from './facts.ts';
import type { Problem } from './problems.ts';

/** Another Steward with the same account, as its newest post shows it. */
const rival = z.object({ url: z.string(), seenAt: z.number(), isOlder: z.boolean() });
export type Rival = z.infer<typeof rival>;

/** The older Steward cannot see that the newer one has been stopped. */
const shownFor = 24 * 3_600_000;

/** Who a ticket was stopped by, when it was left to the other Steward. */
export const byRival = 'another Steward';

export async function findRival(db: Db): Promise<Rival | undefined> {
  const stored = await readFact(db, 'rival');
  const found = stored === undefined ? undefined : rival.parse(JSON.parse(stored));
  return found && (found.isOlder || Date.now() < found.seenAt + shownFor) ? found : undefined;
}

export function noteRival(db: Db, seen: Rival): Promise<void> {
  return writeFact(db, 'rival', JSON.stringify(seen));
}

export async function givesWay(db: Db): Promise<boolean> {
  return (await findRival(db))?.isOlder ?? false;
}

/** While it does not, requests wait, and none is lost. */
export async function takesRequests(db: Db): Promise<boolean> {
  return !(await isPaused(db)) && !(await givesWay(db));
}

export async function rivalProblems(db: Db): Promise<Problem[]> {
  const found = await findRival(db);
  if (!found) return [];
  const message =
    `Another Steward uses this account on this repository: it posted ${found.url}. ` +
    `${found.isOlder ? 'This one' : 'That one'} is the newer, and takes no requests. ` +
    'Stop one of the two, then run `steward resume` on the one that stays.';
  return [{ kind: 'secondSteward', message }];
}
