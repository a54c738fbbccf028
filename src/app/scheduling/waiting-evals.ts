import { type EvalRow, updateEval } from '../../ledger/evals.ts';
import { addReplyOnce } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import { replyAddress } from '../triage/run-command.ts';

/** The Eval stays pending, with no activity and no try used, until `wakeEval`. */
export function parkEval(
  tx: Tx,
  { id }: EvalRow,
  cause: NonNullable<EvalRow['waits_for']>,
  reason: string,
): Promise<void> {
  return updateEval(tx, id, { waits_for: cause, reason });
}

/** Only someone who asked is waiting, and a held message has its worker. */
export async function tellSender(tx: Tx, row: EvalRow, news: string, text: string): Promise<void> {
  if (row.strength !== 'explicit' || row.purpose === 'held') return;
  const { body } = await readTrigger(tx.db, row.trigger);
  await addReplyOnce(tx, news, { kind: 'answer', to: replyAddress(body), text });
}
