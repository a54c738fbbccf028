import * as words from '../domain/reply-templates.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { isFiringTrigger } from '../domain/schedule.ts';
import { grants, ownRunner, type Share } from '../domain/slots.ts';
import { apply } from './apply-event.ts';
import { among, type Db } from './database.ts';
import { unservedAmong } from './repositories.ts';
import { readCapacities } from './runners.ts';
import type { Tx } from './transaction.ts';

export async function grantSlots(tx: Tx, paused: boolean): Promise<void> {
  if (paused) return;
  const wanted = await tx.db
    .selectFrom('tickets')
    .select(['id as ticket', 'by_person', 'batch', 'trigger', 'runner', 'repository', 'slot_since as since'])
    .where('slot', '=', 'wanted')
    .orderBy('slot_since')
    .orderBy('number')
    .execute();
  if (wanted.length === 0) return;
  const keys = [...new Set(wanted.map(({ repository }) => repository))];
  const unserved = await unservedAmong(tx.db, keys);
  // A chat can resume a ticket that had ended before its repository went.
  for (const { ticket, repository } of wanted) {
    const absent = unserved.get(repository);
    if (absent)
      await apply(tx, ticket, undefined, { kind: 'repositoryLost', reason: words.whyUnserved(absent) });
  }
  const requests = wanted
    .filter(({ repository }) => !unserved.has(repository))
    .map((row) => ({ ...row, byPerson: row.by_person === 1, isBackground: isBackground(row) }));
  const holders = await tx.db
    .selectFrom('tickets')
    .select(['repository', 'batch', 'trigger', 'by_person'])
    .where('slot', '=', 'held')
    .execute();
  const shares = await readSlotShares(tx, keys, holders);
  const granted = grants(await readCapacities(tx), requests, shares, holders.filter(isBackground).length);
  let grantedAt = Math.max(tx.now - 1, ...[...shares.values()].map((share) => share.grantedAt));
  for (const { ticket, runner, repository } of granted) {
    await apply(tx, ticket, undefined, { kind: 'slotGranted', ...(runner !== ownRunner && { runner }) });
    // No two are equal, so that repositories take turns within one millisecond too.
    grantedAt += 1;
    await tx.db
      .updateTable('repositories')
      .set({ granted_at: grantedAt })
      .where('key', '=', repository)
      .execute();
  }
}

export async function isSlotWantedOutside(db: Db, repository: RepositoryKey): Promise<boolean> {
  const waiting = db.selectFrom('tickets').select('id').where('slot', '=', 'wanted');
  return (await waiting.where('repository', '!=', repository).limit(1).executeTakeFirst()) !== undefined;
}

/** A batch's or a schedule's ticket is, unless a person has woken it. */
const isBackground = ({
  batch,
  trigger,
  by_person,
}: {
  batch: string | null;
  trigger: string;
  by_person: number;
}): boolean => (batch !== null || isFiringTrigger(trigger)) && by_person === 0;

async function readSlotShares(
  { db }: Tx,
  keys: readonly RepositoryKey[],
  holders: readonly { repository: RepositoryKey }[],
): Promise<Map<RepositoryKey, Share>> {
  const rows = db.selectFrom('repositories').select(['key', 'granted_at']).where('key', 'in', among(keys));
  return new Map(
    (await rows.execute()).map(({ key, granted_at: grantedAt }) => [
      key,
      { held: holders.filter(({ repository }) => repository === key).length, grantedAt },
    ]),
  );
}
