import type { Db } from './database.ts';
import type { Tx } from './transaction.ts';

/** Every part that the team has overridden or added. Revision 0, which is never stored, has none. */
export interface PromptRevision {
  readonly revision: number;
  readonly parts: Readonly<Record<string, string>>;
  readonly summary: string;
  readonly at: number | null;
}

const defaults: PromptRevision = { revision: 0, parts: {}, summary: 'The defaults', at: null };

/** Newest first. */
export async function promptHistory(db: Db, limit: number): Promise<PromptRevision[]> {
  const rows = await db.selectFrom('prompts').selectAll().orderBy('revision', 'desc').limit(limit).execute();
  return [...rows.map(({ body, ...row }) => ({ ...row, parts: body })), defaults].slice(0, limit);
}

export async function newestPrompts(db: Db): Promise<PromptRevision> {
  return (await promptHistory(db, 1))[0] ?? defaults;
}

export async function findPrompts(db: Db, revision: number): Promise<PromptRevision | undefined> {
  if (revision === 0) return defaults;
  const row = await db.selectFrom('prompts').selectAll().where('revision', '=', revision).executeTakeFirst();
  return row && { revision, parts: row.body, summary: row.summary, at: row.at };
}

/** Gives the new revision, or nothing if `base` is no longer the newest. */
export async function addPrompts(
  { db, now }: Tx,
  base: number,
  parts: PromptRevision['parts'],
  summary: string,
): Promise<number | undefined> {
  if ((await newestPrompts(db)).revision !== base) return undefined;
  const revision = base + 1;
  await db
    .insertInto('prompts')
    .values({ revision, body: JSON.stringify(parts), summary, at: now })
    .execute();
  return revision;
}
