import { sql } from 'kysely';
import type { Db } from './database.ts';

/** Work that is recorded and not yet done. */
export async function countBacklog(db: Db): Promise<Record<'triggers' | 'evals' | 'replies', number>> {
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

/** When each source was last read, in milliseconds since the epoch. For a forge, that is any of its repositories. */
export function lastReads(db: Db): Promise<{ name: string; at: number }[]> {
  const source = sql<string>`substr(name, 1, instr(name || ':', ':') - 1)`;
  return db
    .selectFrom('sources')
    .select((eb) => [source.as('name'), eb.fn.max('read_at').as('at')])
    .where('name', 'not like', '%/%')
    .groupBy(source)
    .orderBy(source)
    .execute();
}
