import { apply } from '../../ledger/apply-event.ts';
import { recordAct } from '../../ledger/audit.ts';
import { isPaused, readFact, writeFact } from '../../ledger/facts.ts';
import { grantSlots } from '../../ledger/grant-slots.ts';
import { overdueEvals, overdueThreads } from '../../ledger/overdue.ts';
import { openTicketIds } from '../../ledger/tickets.ts';
import { wakeWorkflow } from '../../ledger/transaction.ts';
import { settleRival } from '../recovery/second-steward.ts';
import type { Operator } from './operator.ts';

const ever = Number.MAX_SAFE_INTEGER;

/** False if Steward was paused already. The first pause's time stands, since deadlines stopped then. */
export function pause({ ledger, actor }: Operator): Promise<boolean> {
  return ledger.transact(async ({ db, now }) => {
    if (await isPaused(db)) return false;
    await writeFact(db, 'pausedAt', String(now));
    await recordAct({ db, now }, actor, { action: 'pause' });
    return true;
  });
}

/** Lifts a pause, and settles that this is the only Steward. False if there was neither to do. */
export function resume({ ledger, actor }: Operator): Promise<boolean> {
  return ledger.transact(async (tx) => {
    const since = await readFact(tx.db, 'pausedAt');
    const hadRival = await settleRival(tx);
    for (const { id } of await overdueEvals(tx.db, ever)) wakeWorkflow(tx, 'thread', id);
    const detail = hadRival ? 'Settled that this is the only Steward.' : undefined;
    if (hadRival || since !== undefined) await recordAct(tx, actor, { action: 'resume', detail });
    if (since === undefined) return hadRival;
    await writeFact(tx.db, 'pausedAt', undefined);
    for (const ticket of await openTicketIds(tx.db)) {
      await apply(tx, ticket, undefined, { kind: 'unpaused', pausedAt: Number(since) });
    }
    await grantSlots(tx);
    for (const { id } of await overdueThreads(tx.db, 'receipts', ever)) wakeWorkflow(tx, 'outbox', id);
    return true;
  });
}
