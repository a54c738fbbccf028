import type { OutsideEvent } from '../../domain/events.ts';
import { apply } from '../../ledger/applying.ts';
import { ticketNamed } from '../queries/naming.ts';
import { Refusal } from '../queries/refusal.ts';
import { type Operator, recordedText } from './operator.ts';

const by = 'the operator';

/** Gives the ticket's id. */
export function stopTicket(operator: Operator, name: string): Promise<string> {
  return command(operator, name, { kind: 'stop', by });
}

/** Gives the ticket's id. The text reaches the worker. With a `key`, a second call changes nothing. */
export async function retryTicket(
  operator: Operator,
  name: string,
  text = '',
  key?: string,
): Promise<string> {
  const note = text.trim() === '' ? '' : recordedText(operator, 'note', text);
  return command(operator, name, { kind: 'retry', by, text: note }, key);
}

function command({ ledger }: Operator, name: string, event: OutsideEvent, key?: string): Promise<string> {
  return ledger.transact(async (tx) => {
    const { id } = await ticketNamed(tx.db, name);
    const { refusal } = await apply(tx, id, key, event);
    if (refusal !== undefined) throw new Refusal('conflict', refusal);
    return id;
  });
}
