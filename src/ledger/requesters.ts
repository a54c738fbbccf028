import type { Mandate } from '../domain/mandate.ts';
import type { Standing } from '../domain/person.ts';
import type { Db } from './database.ts';
import { mandateOf } from './tickets.ts';
import type { Tx } from './transaction.ts';

export interface Requester {
  readonly ticket: string;
  readonly mandate: Mandate;
  /** As last looked up. */
  readonly standing: Standing;
}

/** Of each open ticket, by the mandate in force. */
export async function openRequesters(db: Db): Promise<Requester[]> {
  const rows = await db
    .selectFrom('tickets')
    .innerJoin('mandates', 'mandates.ticket', 'tickets.id')
    .innerJoin('triggers', 'triggers.id', 'mandates.trigger')
    .select(['ticket', 'mandates.body', 'requester_standing', 'standing'])
    .where('outcome', 'is', null)
    .orderBy('mandates.seq')
    .execute();
  const requesters = rows.map(({ ticket, body, requester_standing, standing }): [string, Requester] => [
    ticket,
    { ticket, mandate: body, standing: requester_standing ?? standing ?? 'nobody' },
  ]);
  return [...new Map(requesters).values()];
}

/** False if a newer mandate has replaced this one. */
export async function setRequesterStanding(
  { db }: Tx,
  ticket: string,
  mandate: Mandate,
  standing: Standing,
): Promise<boolean> {
  if ((await mandateOf(db, ticket)).trigger !== mandate.trigger) return false;
  await db.updateTable('tickets').set({ requester_standing: standing }).where('id', '=', ticket).execute();
  return true;
}
