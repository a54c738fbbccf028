import { isReply, type Receipt, type ReplyKind } from '../../domain/receipt.ts';
import type { ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { newestReceipts } from '../../ledger/receipts.ts';
import { readStatusComments } from '../../ledger/status-comments.ts';

export interface ReplyView extends Pick<Receipt, 'key' | 'ticket' | 'state' | 'url' | 'reason' | 'failures'> {
  readonly kind: ReplyKind;
  readonly thread: ThreadId;
  readonly text: string;
  readonly at: string;
}

/** Oldest first. An acknowledgement that was sent has a `reason` if its status is not kept up. */
export async function queryReplies(db: Db, ticket: string): Promise<ReplyView[]> {
  const troubles = new Map(
    (await readStatusComments(db, ticket)).map(({ receipt, trouble }) => [receipt, trouble]),
  );
  const all = await replies(db, 'ticket', ticket);
  return all.map((reply) => ({ ...reply, reason: troubles.get(reply.key) ?? reply.reason }));
}

/** Oldest first. */
export const repliesOn = (db: Db, thread: ThreadId): Promise<ReplyView[]> => replies(db, 'thread', thread);

async function replies(db: Db, column: 'ticket' | 'thread', id: string): Promise<ReplyView[]> {
  const rows = await newestReceipts(db, column, id);
  return rows.flatMap(({ body: { content, key, ticket, state, url, reason, failures }, thread, at }) => {
    if (!isReply(content)) return [];
    const { kind, text } = content;
    return [{ kind, state, url, text, reason, failures, key, ticket, thread, at: isoTime(at) }];
  });
}
