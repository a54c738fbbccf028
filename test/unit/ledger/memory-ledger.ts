import type { Budgets } from '../../../src/domain/budgets.ts';
import type { Signal } from '../../../src/domain/signal.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import { createDatabase } from '../../../src/ledger/database.ts';
import { grantSlots } from '../../../src/ledger/grant-slots.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { addPolicy } from '../../../src/ledger/policies.ts';
import { createTicket } from '../../../src/ledger/tickets.ts';
import type { Tx } from '../../../src/ledger/transaction.ts';
import { storeBatch, treatTrigger } from '../../../src/ledger/triggers.ts';
import * as sample from '../domain/samples.ts';

export async function memoryLedger(maxWorkers: number, budgets: Budgets = sample.budgets) {
  const signals: Signal[] = [];
  const signal = (sent: readonly Signal[]) => void signals.push(...sent);
  const ledger = new Ledger(await createDatabase(':memory:'), { budgets, maxWorkers, signal });
  await ledger.transact((tx) => addPolicy(tx, sample.policy));
  return { ledger, signals };
}

export const batchOf = (...triggers: Trigger[]) => ({
  cursor: '1',
  triggers,
  threads: [],
  skipped: [],
  more: false,
});

export async function record(tx: Tx, trigger: Trigger) {
  await storeBatch(tx, 'github', 'poll', batchOf(trigger));
  await treatTrigger(tx, trigger.id, { disposition: 'filtered', reason: 'Treated by the test.' });
}

/** Opens a ticket on the sample issue. */
export function accept(ledger: Ledger, request = sample.mention()) {
  return ledger.transact(async (tx) => {
    await record(tx, request);
    const { id } = await createTicket(tx, { ...sample.mandate, trigger: request.id }, sample.opening());
    await grantSlots(tx);
    return id;
  });
}
