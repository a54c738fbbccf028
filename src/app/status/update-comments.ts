// Status comments are kept up by the service itself, and not by a workflow: the ledger says what each one owes, an
// edit is safe to repeat, and progress would only fill Temporal's histories.
import { sourceOf } from '../../domain/thread.ts';
import { isPaused } from '../../ledger/facts.ts';
import { dueStatusComments, readStatusComment } from '../../ledger/status-comments.ts';
import type { AppContext } from '../context.ts';
import { editDueBy } from './due-edits.ts';
import { StatusEditAttempt } from './edit-status.ts';

export const statusInterval = 1000;
const mostLookedAt = 50;
/** Of one source. Edits are made one by one, and an urgent one must not wait for a long round to end. */
const mostEditsInRound = 4;

/** One round of the edits that are due. Rounds must not overlap, or an older status could land on a newer. */
export async function updateStatusComments(app: AppContext, clock: () => number = Date.now): Promise<void> {
  const { ledger } = app;
  const receipts = await dueStatusComments(ledger.db, clock(), mostLookedAt);
  if (receipts.length === 0 || (await isPaused(ledger.db))) return;
  const due = await ledger.transact(async (tx) => {
    const edits = [];
    for (const receipt of receipts) {
      const edit = await editDueBy(app, tx, receipt, clock());
      if (edit) edits.push({ comment: await readStatusComment(tx.db, receipt), isUrgent: edit.isUrgent });
    }
    return edits.sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent));
  });
  const sources = new Set(due.map(({ comment }) => sourceOf(comment.thread)));
  const rounds = [...sources].map(async (source) => {
    const own = due.filter(({ comment }) => sourceOf(comment.thread) === source);
    for (const { comment, isUrgent } of own.slice(0, mostEditsInRound))
      await new StatusEditAttempt(app, comment, clock).make(isUrgent);
  });
  await Promise.allSettled(rounds);
  await Promise.all(rounds);
}
