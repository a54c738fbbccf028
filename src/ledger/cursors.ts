import { among, type Db } from './database.ts';
import type { Tx } from './transaction.ts';

export async function storedCursors(db: Db, names: readonly string[]): Promise<Map<string, string>> {
  const rows = await db
    .selectFrom('sources')
    .select(['name', 'cursor'])
    .where('name', 'in', among(names))
    .execute();
  return new Map(rows.map(({ name, cursor }) => [name, cursor]));
}

/** For a cursor that comes with no batch. */
export async function storeCursor({ db, now }: Tx, name: string, cursor: string): Promise<void> {
  await db.replaceInto('sources').values({ name, cursor, poll: '', read_at: now }).execute();
}
