import { isReleased } from '../../domain/inbox.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import { voidEvals } from '../../ledger/evals.ts';
import { readHoldings } from '../../ledger/holdings.ts';
import { ticketGranted } from '../../ledger/tickets.ts';
import { reopenTrigger, type TriggerRow } from '../../ledger/triggers.ts';
import { classifyCandidate } from '../../policy/gate.ts';
import { triggersNamed } from '../queries/find-by-name.ts';
import { Refusal } from '../queries/refusal.ts';
import type { Operator } from './operator.ts';

/** Sends the newest message at a URL, or the trigger with an id, through the gate again. Gives the trigger's id. */
export function reevaluate({ ledger, actor }: Operator, name: string): Promise<string> {
  return ledger.transact(async (tx) => {
    const trigger = judgeableAmong(await triggersNamed(tx.db, name));
    const refusal = await whyNotJudgedAgain(tx.db, trigger);
    if (refusal !== undefined) throw new Refusal('conflict', refusal);

    await voidEvals(tx, [trigger.id], 'The operator had it judged again.');
    const returned = isReleased(await readHoldings(tx.db, trigger.id));
    await reopenTrigger(tx, trigger, { state: returned ? 'released' : 'new', standing: trigger.standing });
    const { repository, url } = trigger;
    await recordAct(tx, actor, { action: 'reevaluate', repository, url });
    return trigger.id;
  });
}

export function judgeableAmong(named: readonly TriggerRow[]): TriggerRow {
  const trigger = named.findLast(({ body }) => classifyCandidate(body, 'nobody', false));
  if (trigger) return trigger;
  throw new Refusal('conflict', 'Only a message, or a CI failure on the default branch, can be judged.');
}

async function whyNotJudgedAgain(
  db: Db,
  { id, disposition, is_expired }: TriggerRow,
): Promise<string | undefined> {
  if (is_expired) return 'That message is older than `keepRecords`, so its text is gone. Write it again.';
  const granted = await ticketGranted(db, id);
  if (granted) return `That request was accepted as ${granted}. See: steward show ${granted}`;
  if (disposition === 'command') return 'That message was a command, and commands are not judged.';
  const holding = (await readHoldings(db, id)).find(({ state }) => state === 'unread' || state === 'handled');
  if (!holding) return undefined;
  const has = holding.state === 'unread' ? 'still holds' : 'has handled';
  return `${holding.ticket} ${has} that message. See: steward show ${holding.ticket}`;
}
