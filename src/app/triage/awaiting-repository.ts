import type { Standing } from '../../domain/person.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { soleWord } from '../../intake/repository-names.ts';
import { evalsAwaitingAnswer, queueEval } from '../../ledger/evals.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';

/**
 * Where Steward has asked which repository a request is for, an allowed person's next message has that judged again.
 * True if the message is one word, and so no more than the answer. A longer one is also treated like any other.
 */
export async function answersWhichRepository(
  tx: Tx,
  { thread, body }: TriggerRow,
  standing: Standing,
  { version, handles }: { readonly version: string; readonly handles: readonly string[] },
): Promise<boolean> {
  if (repositoryOf(thread) || standing !== 'allowed') return false;
  if (body.kind !== 'message' || body.addressee === 'others') return false;
  const waiting = await evalsAwaitingAnswer(tx.db, thread);
  for (const { trigger, purpose, strength } of waiting)
    await queueEval(tx, { trigger, thread, purpose, strength, policy_version: version });
  return waiting.length > 0 && soleWord(body.text, handles) !== undefined;
}
