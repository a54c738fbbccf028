import { failuresBeforePassing } from '../../domain/receipt.ts';
import { repositoryOf } from '../../domain/repository.ts';
import type { StatusComment } from '../../domain/status/comment.ts';
import { type DueEdit, statusMilestone, nextEdit, queueLookGap } from '../../domain/status/pace.ts';
import { sourceOf } from '../../domain/thread.ts';
import { readStatusFacts } from '../../ledger/progress.ts';
import { pendingReceipts, readReceipt } from '../../ledger/receipts.ts';
import { isUnserved } from '../../ledger/repositories.ts';
import { givesWay } from '../../ledger/second-steward.ts';
import { readStatusComment, storeStatusComment } from '../../ledger/status-comments.ts';
import { readTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { AppContext } from '../context.ts';

/** For what ends with no event of the ticket's. */
const lookAgain = { soon: 500, later: 60_000 };

/** Whether a comment is to be edited by `now`. If not, it stores when to look again. */
export async function editDueBy(
  app: AppContext,
  tx: Tx,
  receipt: string,
  now: number,
): Promise<DueEdit | undefined> {
  const comment = await readStatusComment(tx.db, receipt);
  const { edit, lookAt } = await planFor(app, tx, comment, now);
  const at = edit && Math.max(edit.at, comment.notBefore);
  if (at !== undefined && at <= now) return edit;
  const times = [at, lookAt].filter((time) => time !== undefined);
  await storeStatusComment(tx, comment, times.length > 0 ? Math.min(...times) : undefined);
  return undefined;
}

async function planFor(
  app: AppContext,
  { db }: Tx,
  comment: StatusComment,
  now: number,
): Promise<{ edit?: DueEdit; lookAt?: number }> {
  const { thread, shown, postedAt, forgotten } = comment;
  if (comment.isFinal) return {};
  const repository = repositoryOf(thread);
  if ((await isUnserved(db, repository)) || (repository && (await givesWay(db, repository))))
    return { lookAt: now + lookAgain.later };
  const source = (app.repositories.ofThread(thread) ?? app).sources.get(sourceOf(thread));
  const { state } = await readReceipt(db, comment.receipt);
  if (!source?.showStatus || state === 'dropped') return {};

  // Replies go first, and so the status never tells of a result or a question that is not there yet.
  const pending = await pendingReceipts(db, thread);
  const [reply] = pending.filter(
    ({ key, failures }) => key === comment.receipt || failures < failuresBeforePassing,
  );
  if (reply)
    return { lookAt: now + (reply.failures < failuresBeforePassing ? lookAgain.soon : lookAgain.later) };
  if (comment.isSuperseded) return shown.edits > 0 ? { edit: { at: shown.at, isUrgent: false } } : {};

  const facts = await readStatusFacts(db, await readTicket(db, comment.ticket));
  if (statusMilestone(facts.ticket) < (forgotten?.milestone ?? 0)) return {};
  return {
    edit: nextEdit(shown, facts, { postedAt, mostEdits: source.mostEdits }),
    lookAt: facts.place && now + queueLookGap(facts.place),
  };
}
