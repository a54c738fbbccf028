import * as words from '../domain/reply-templates.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { isFiringTrigger } from '../domain/schedule.ts';
import { grants, ownRunner, type Share, type SlotRequest } from '../domain/slots.ts';
import type { Ticket } from '../domain/ticket.ts';
import { apply } from './apply-event.ts';
import { among } from './database.ts';
import { isPaused } from './facts.ts';
import { unservedAmong } from './repositories.ts';
import { readCapacities } from './runners.ts';
import type { Tx } from './transaction.ts';

export async function grantSlots(tx: Tx): Promise<void> {
  await grantTo(tx, await readRequests(tx));
}

/** Has a ticket queue again, if one of those that may overtake it can use its slot. Says whether it did. */
export async function yieldSlot(
  tx: Tx,
  holder: Ticket,
  mayOvertake: (request: SlotRequest) => boolean,
): Promise<boolean> {
  const isTaken = await grantTo(tx, (await readRequests(tx)).filter(mayOvertake), holder);
  if (isTaken) await apply(tx, holder.id, undefined, { kind: 'slotYielded' });
  return isTaken;
}

/** Oldest first. There are none while Steward is paused. */
async function readRequests(tx: Tx): Promise<SlotRequest[]> {
  const wanted = await tx.db
    .selectFrom('tickets')
    .select(['id as ticket', 'by_person', 'batch', 'trigger', 'runner', 'repository', 'slot_since as since'])
    .where('slot', '=', 'wanted')
    .orderBy('slot_since')
    .orderBy('number')
    .execute();
  if (wanted.length === 0 || (await isPaused(tx.db))) return [];
  const unserved = await unservedAmong(tx.db, repositoriesIn(wanted));
  // A chat can resume a ticket that had ended before its repository went.
  for (const { ticket, repository } of wanted) {
    const absent = unserved.get(repository);
    if (absent)
      await apply(tx, ticket, undefined, { kind: 'repositoryLost', reason: words.whyUnserved(absent) });
  }
  return wanted
    .filter(({ repository }) => !unserved.has(repository))
    .map((row) => ({ ...row, byPerson: row.by_person === 1, isBackground: isBackground(row) }));
}

/** Says whether any got a slot. That of `leaving` counts as free. */
async function grantTo(tx: Tx, requests: readonly SlotRequest[], leaving?: Ticket): Promise<boolean> {
  if (requests.length === 0) return false;
  const holding = tx.db.selectFrom('tickets').select(['id', 'repository', 'batch', 'trigger', 'by_person']);
  const holders = (await holding.where('slot', '=', 'held').execute()).filter(({ id }) => id !== leaving?.id);
  const capacities = (await readCapacities(tx)).map((each) =>
    each.runner === leaving?.runner ? { ...each, held: each.held - 1 } : each,
  );
  const shares = await readSlotShares(tx, repositoriesIn(requests), holders);
  const granted = grants(capacities, requests, shares, holders.filter(isBackground).length);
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
  return granted.length > 0;
}

const repositoriesIn = (tickets: readonly { repository: RepositoryKey }[]): RepositoryKey[] => [
  ...new Set(tickets.map(({ repository }) => repository)),
];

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
