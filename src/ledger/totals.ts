import type { Db } from './database.ts';

/** Work that is recorded and not yet done. */
export async function backlogOf(db: Db): Promise<Record<'triggers' | 'evals' | 'replies', number>> {
  const count = db.fn.countAll<number>().as('count');
  const due = (table: 'triggers' | 'receipts'): Promise<{ count: number }> =>
    db.selectFrom(table).select(count).where('due_at', 'is not', null).executeTakeFirstOrThrow();
  const evals = db.selectFrom('evals').select(count).where('state', '=', 'pending');
  return {
    triggers: (await due('triggers')).count,
    evals: (await evals.executeTakeFirstOrThrow()).count,
    replies: (await due('receipts')).count,
  };
}

/** When each source was last read, in milliseconds since the epoch. */
export function lastReads(db: Db): Promise<{ name: string; at: number }[]> {
  return db.selectFrom('sources').select(['name', 'read_at as at']).orderBy('name').execute();
}
