import type { Trigger } from '../../domain/trigger.ts';
import { type EvalRow, readEval, updateEval } from '../../ledger/evals.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { treatTrigger } from '../../ledger/triggers.ts';
import { sourceFor, type ThreadContext } from '../context.ts';

export const withdrawn = 'Its writer withdrew it before it was decided.';

export async function isWithdrawn(repo: ThreadContext, trigger: Trigger): Promise<boolean> {
  const source = sourceFor(repo, trigger.thread);
  return trigger.kind === 'message' && (await source.isWithdrawn?.(trigger)) === true;
}

/** Ends an Eval without a decision. */
export async function setAside(
  repo: ThreadContext,
  tx: Tx,
  { id, trigger, purpose }: EvalRow,
  reason: string,
): Promise<void> {
  if ((await readEval(tx.db, id)).state !== 'pending') return;
  await updateEval(tx, id, { state: 'void', reason });
  const { version: policyVersion } = await repo.policy(tx.db);
  if (purpose !== 'held') await treatTrigger(tx, trigger, { disposition: 'filtered', reason, policyVersion });
}
