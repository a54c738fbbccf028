import type { Db } from './database.ts';

/** A repeat gets a new place, so that a poll which had already begun does not count as having read it. */
export async function addHint(db: Db, source: string, hint: string): Promise<void> {
  await db.replaceInto('hints').values({ source, hint, at: Date.now() }).execute();
}

/** Oldest first. */
export function readHints(db: Db, source: string, limit: number): Promise<{ seq: number; hint: string }[]> {
  const hints = db.selectFrom('hints').select(['seq', 'hint']).where('source', '=', source);
  return hints.orderBy('seq').limit(limit).execute();
}

export async function removeHints(db: Db, source: string, upTo: number): Promise<void> {
  await db.deleteFrom('hints').where('source', '=', source).where('seq', '<=', upTo).execute();
}

/** The names under which hints are waiting. */
export async function hintedSources(db: Db): Promise<string[]> {
  return (await db.selectFrom('hints').select('source').distinct().execute()).map(({ source }) => source);
}
