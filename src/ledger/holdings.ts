import { sql } from 'kysely';
import { type Holding, isReleased } from '../domain/inbox.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import { type Tx, wakeWorkflow } from './transaction.ts';

export function readHoldings(db: Db, trigger: string): Promise<Schema['holdings'][]> {
  return db.selectFrom('holdings').selectAll().where('trigger', '=', trigger).execute();
}

/** All at once: a stop returns every unread message, and the worker lives until that is stored. */
export async function storeHoldings(tx: Tx, ticket: string, holdings: readonly Holding[]): Promise<void> {
  if (holdings.length === 0) return;
  await sql`
    replace into holdings (trigger, ticket, state, reason)
    select value ->> 'trigger', ${ticket}, value ->> 'state', value ->> 'reason'
    from json_each(${JSON.stringify(holdings)})`.execute(tx.db);

  const returned = holdings.filter(({ state }) => state === 'returned').map(({ trigger }) => trigger);
  if (returned.length > 0) await release(tx, await returnedByAll(tx.db, returned));
}

async function returnedByAll(db: Db, triggers: readonly string[]): Promise<string[]> {
  const shares = new Map(triggers.map((id): [string, Pick<Holding, 'state'>[]] => [id, []]));
  const rows = db.selectFrom('holdings').select(['trigger', 'state']).where('trigger', 'in', among(triggers));
  for (const row of await rows.execute()) shares.get(row.trigger)?.push(row);
  return [...shares].filter(([, holdings]) => isReleased(holdings)).map(([id]) => id);
}

/** Opens the triggers again, for the gate only. One that has already become a mandate stays as it is. */
async function release(tx: Tx, triggers: readonly string[]): Promise<void> {
  const granted = tx.db.selectFrom('mandates').select('trigger').where('trigger', 'in', among(triggers));
  const released = await tx.db
    .updateTable('triggers')
    .set({ state: 'released', due_at: tx.now })
    .where('id', 'in', among(triggers))
    .where('id', 'not in', granted)
    .returning('thread')
    .execute();
  for (const { thread } of released) wakeWorkflow(tx, 'thread', thread);
}

/** A ticket holds or held the trigger, or it became a mandate. */
export async function isSpokenFor(db: Db, trigger: string): Promise<boolean> {
  const held = db.selectFrom('holdings').select('trigger').where('trigger', '=', trigger);
  const granted = db.selectFrom('mandates').select('trigger').where('trigger', '=', trigger);
  return (await held.union(granted).executeTakeFirst()) !== undefined;
}
