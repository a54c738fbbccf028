import type { Mandate } from '../domain/mandate.ts';
import type { Standing } from '../domain/person.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Db } from './database.ts';
import { readMandate } from './tickets.ts';
import type { Tx } from './transaction.ts';

export interface Requester {
  readonly ticket: string;
  readonly repository: RepositoryKey;
  readonly mandate: Mandate;
  /** As last looked up. */
  readonly standing: Standing;
}

/** Of each open ticket, in one repository or else in all, by the mandate in force. */
export async function openRequesters(db: Db, only?: RepositoryKey): Promise<Requester[]> {
  const open = db
    .selectFrom('tickets')
    .innerJoin('mandates', 'mandates.ticket', 'tickets.id')
    .innerJoin('triggers', 'triggers.id', 'mandates.trigger')
    .select(['ticket', 'tickets.repository', 'mandates.body', 'requester_standing', 'standing'])
    .where('outcome', 'is', null)
    .orderBy('mandates.seq');
  const rows = await (only ? open.where('tickets.repository', '=', only) : open).execute();
  const requesters = rows.map(
    ({ ticket, repository, body, requester_standing, standing }): [string, Requester] => [
      ticket,
      { ticket, repository, mandate: body, standing: requester_standing ?? standing ?? 'nobody' },
    ],
  );
  return [...new Map(requesters).values()];
}

/** False if a newer mandate has replaced this one. */
export async function setRequesterStanding(
  { db }: Tx,
  ticket: string,
  mandate: Mandate,
  standing: Standing,
): Promise<boolean> {
  if ((await readMandate(db, ticket)).trigger !== mandate.trigger) return false;
  await db.updateTable('tickets').set({ requester_standing: standing }).where('id', '=', ticket).execute();
  return true;
}
