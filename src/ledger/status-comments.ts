import { sql } from 'kysely';
import type { StatusComment } from '../domain/status/comment.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Db } from './database.ts';
import type { Tx } from './transaction.ts';

/** Makes an acknowledgement the ticket's status comment in its thread, in place of any earlier one. */
export async function addStatusComment(
  tx: Tx,
  cause: { receipt: string; ticket: string; thread: ThreadId },
): Promise<void> {
  const { db, now } = tx;
  const earlier = await readStatusComments(db, cause.ticket);
  if (earlier.some(({ receipt }) => receipt === cause.receipt)) return;
  for (const comment of earlier.filter(({ thread, isFinal }) => thread === cause.thread && !isFinal))
    await storeStatusComment(tx, { ...comment, isSuperseded: true }, now);
  const shown = { edits: 0, at: now };
  const comment: StatusComment = { ...cause, postedAt: now, shown, notBefore: now, failures: 0 };
  await db
    .replaceInto('status_comments')
    .values({ receipt: cause.receipt, ticket: cause.ticket, body: JSON.stringify(comment), due_at: now })
    .execute();
}

/** Oldest first. */
export async function readStatusComments(db: Db, ticket: string): Promise<StatusComment[]> {
  const rows = db.selectFrom('status_comments').select('body').where('ticket', '=', ticket);
  return (await rows.orderBy(sql`rowid`).execute()).map(({ body }) => body);
}

export async function readStatusComment(db: Db, receipt: string): Promise<StatusComment> {
  const rows = db.selectFrom('status_comments').select('body').where('receipt', '=', receipt);
  return (await rows.executeTakeFirstOrThrow()).body;
}

/** `dueAt` is when to look at it again. With none, that is when its ticket changes. */
export async function storeStatusComment(
  { db }: Tx,
  comment: StatusComment,
  dueAt: number | undefined,
): Promise<void> {
  await db
    .updateTable('status_comments')
    .set({ body: JSON.stringify(comment), due_at: dueAt === undefined ? null : Math.ceil(dueAt) })
    .where('receipt', '=', comment.receipt)
    .execute();
}

/** Has a ticket's status comments looked at. */
export async function markStatusDue({ db, now }: Tx, ticket: string): Promise<void> {
  await db.updateTable('status_comments').set({ due_at: now }).where('ticket', '=', ticket).execute();
}

/** The receipts of those that have waited longest. */
export async function dueStatusComments(db: Db, dueBy: number, limit: number): Promise<string[]> {
  const due = db.selectFrom('status_comments').select('receipt').where('due_at', '<=', dueBy);
  return (await due.orderBy('due_at').limit(limit).execute()).map(({ receipt }) => receipt);
}
