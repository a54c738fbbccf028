import { type Receipt, withdraw } from '../domain/receipt.ts';
import type { Reply } from '../domain/reply.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Message } from '../domain/trigger.ts';
import type { Db } from './database.ts';
import { outgoingKey } from './keys.ts';
import { ring, type Tx } from './transaction.ts';

export function addReply(
  tx: Tx,
  key: string,
  reply: Reply,
  { ticket, duringPause }: { ticket?: string; duringPause?: boolean } = {},
): Promise<void> {
  const cause = { key, ticket: ticket ?? null, duringPause: duringPause ?? reply.kind === 'stopped' };
  return addReceipt(tx, reply.to.thread, { ...cause, content: reply });
}

export function addReaction(tx: Tx, message: Message): Promise<void> {
  const content = { kind: 'reaction', message: { ...message, text: '' } } as const;
  return addReceipt(tx, message.thread, {
    key: `${message.id}/eyes`,
    ticket: null,
    duringPause: true,
    content,
  });
}

async function addReceipt(
  tx: Tx,
  thread: ThreadId,
  cause: Pick<Receipt, 'key' | 'ticket' | 'content' | 'duringPause'>,
): Promise<void> {
  const { key, ticket } = cause;
  const untried = { url: null, reason: null, dueAt: tx.now, failures: 0, misses: null, withdrawn: false };
  const receipt: Receipt = { ...cause, ...untried, state: 'pending' };
  await tx.db
    .insertInto('receipts')
    .values({
      key,
      outgoing_key: await outgoingKey(tx.db, key),
      thread,
      ticket,
      body: JSON.stringify(receipt),
      due_at: tx.now,
      at: tx.now,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  ring(tx, 'outbox', thread);
}

export async function readReceipt(db: Db, key: string): Promise<Receipt> {
  return (await db.selectFrom('receipts').select('body').where('key', '=', key).executeTakeFirstOrThrow())
    .body;
}

export async function storeReceipt({ db }: Tx, receipt: Receipt): Promise<void> {
  await db
    .updateTable('receipts')
    .set({
      body: JSON.stringify(receipt),
      due_at: receipt.state === 'pending' ? Math.ceil(receipt.dueAt) : null,
    })
    .where('key', '=', receipt.key)
    .execute();
}

/** Oldest first. */
export async function pendingReceipts(db: Db, thread: ThreadId): Promise<Receipt[]> {
  const pending = db
    .selectFrom('receipts')
    .select('body')
    .where('thread', '=', thread)
    .where('due_at', 'is not', null);
  return (await pending.orderBy('seq').execute()).map((row) => row.body);
}

/** Oldest first. */
export async function receiptsOf(db: Db, ticket: string): Promise<Receipt[]> {
  const rows = await db
    .selectFrom('receipts')
    .select('body')
    .where('ticket', '=', ticket)
    .orderBy('seq')
    .execute();
  return rows.map((row) => row.body);
}

export async function withdrawReplies(tx: Tx, ticket: string): Promise<void> {
  for (const receipt of await receiptsOf(tx.db, ticket)) {
    if (receipt.state === 'pending') await storeReceipt(tx, withdraw(receipt));
  }
}
