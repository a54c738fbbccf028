import { apply } from '../../ledger/apply-event.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { demandsPlan } from '../../policy/mandate.ts';
import type { Policy } from '../../policy/policy.ts';

/** Holds a ticket to a `planFirst` that is newer than its mandate. It wakes no worker. */
export async function applyPlanRule(tx: Tx, id: string, policy: Policy): Promise<void> {
  if (demandsPlan(policy, (await currentTicket(tx, id)).strength))
    await apply(tx, id, undefined, { kind: 'planRequired' });
}
