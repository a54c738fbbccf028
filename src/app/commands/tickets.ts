import { setTimeout as sleep } from 'node:timers/promises';
import { approvalSubject } from '../../domain/approval.ts';
import type { Act } from '../../domain/audit.ts';
import type { Reduction } from '../../domain/reduce-ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { ticketNamed } from '../queries/find-by-name.ts';
import { Refusal } from '../queries/refusal.ts';
import { type Operator, recordedText } from './operator.ts';
import { stopTicket as stop } from './stop-ticket.ts';

const by = 'the operator';

/**
 * Gives the ticket's id. A forge stamps messages in whole seconds, so the stop covers the rest of this one, and
 * waits it out: a message from before the stop then starts nothing, and one from after it is a new request.
 */
export async function stopTicket(operator: Operator, name: string): Promise<string> {
  const at = Math.ceil(Date.now() / 1000) * 1000;
  const stopped = await command(operator, name, { action: 'stop' }, (tx, id) =>
    stop(tx, id, undefined, { by, at }),
  );
  while (Date.now() < at) await sleep(at - Date.now());
  return stopped;
}

/** Gives the ticket's id. The text reaches the worker. With a `key`, a second call changes nothing. */
export async function retryTicket(
  operator: Operator,
  name: string,
  text = '',
  key?: string,
): Promise<string> {
  const note = text.trim() === '' ? '' : recordedText(operator, 'note', text);
  return command(operator, name, { action: 'retry', detail: note, key }, (tx, id) =>
    apply(tx, id, key, { kind: 'retry', by, text: note }),
  );
}

/** Gives the ticket's id. With a `key`, a second call changes nothing. With a `plan`, it approves that one or nothing. */
export function approveTicket(
  operator: Operator,
  name: string,
  key?: string,
  plan?: number,
): Promise<string> {
  return command(operator, name, { action: 'approve', key }, (tx, id) =>
    apply(tx, id, key, { kind: 'approved', by, plan }),
  );
}

function command(
  { ledger, actor }: Operator,
  name: string,
  act: Act,
  carryOut: (tx: Tx, id: string) => Promise<Reduction>,
): Promise<string> {
  return ledger.transact(async (tx) => {
    const { id, approval } = await ticketNamed(tx.db, name);
    const { refusal } = await carryOut(tx, id);
    if (refusal !== undefined) throw new Refusal('conflict', refusal);
    const subject = act.action === 'approve' && approval ? approvalSubject(approval) : undefined;
    await recordAct(tx, actor, { ...act, ticket: id, subject });
    return id;
  });
}
