import type { Selectable } from 'kysely';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

/** Every part that the team has overridden or added. Revision 0, which is never stored, has none. */
export interface PromptRevision {
  readonly revision: number;
  readonly parts: Readonly<Record<string, string>>;
  readonly summary: string;
  readonly at: number | null;
}

const defaults: PromptRevision = { revision: 0, parts: {}, summary: 'The defaults', at: null };

export async function newestPrompts(db: Db): Promise<PromptRevision> {
  const row = await db
    .selectFrom('prompts')
    .selectAll()
    .orderBy('revision', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row ? toPromptRevision(row) : defaults;
}

export async function findPrompts(db: Db, revision: number): Promise<PromptRevision | undefined> {
  if (revision === 0) return defaults;
  const row = await db.selectFrom('prompts').selectAll().where('revision', '=', revision).executeTakeFirst();
  return row && toPromptRevision(row);
}

function toPromptRevision({ body, ...row }: Selectable<Schema['prompts']>): PromptRevision {
  return { ...row, parts: body };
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

/** A page of the stored ones, newest first. */
export function revisionsBefore(
  db: Db,
  before: number,
  limit: number,
): Promise<Omit<PromptRevision, 'parts'>[]> {
  const revisions = db
    .selectFrom('prompts')
    .select(['revision', 'summary', 'at'])
    .where('revision', '<', before);
  return revisions.orderBy('revision', 'desc').limit(limit).execute();
}
