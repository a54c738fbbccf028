import type { ForgeAction } from '../domain/forge-action.ts';
import { type Receipt, type Reply, withdraw } from '../domain/receipt.ts';
import type { Address, ThreadId } from '../domain/thread.ts';
import type { Message } from '../domain/trigger.ts';
import type { Db } from './database.ts';
import { outgoingKey } from './stamps.ts';
import { addStatusComment } from './status-comments.ts';
import { type Tx, wakeWorkflow } from './transaction.ts';
import { unrecordedWithKey } from './unrecorded.ts';

export async function addReply(
  tx: Tx,
  key: string,
  reply: Reply,
  { ticket, duringPause }: { ticket?: string; duringPause?: boolean } = {},
): Promise<void> {
  const cause = { key, ticket: ticket ?? null, duringPause: duringPause ?? reply.kind === 'stopped' };
  await addReceipt(tx, reply.to.thread, { ...cause, content: reply });
  if (ticket && reply.kind === 'acknowledgement')
    await addStatusComment(tx, { receipt: key, ticket, thread: reply.to.thread });
}

/** Tells a thread some news, unless it has been told. The news answers nothing that was asked there. */
export async function addReplyOnce(tx: Tx, news: string, reply: Reply, ticket?: string): Promise<void> {
  const key = `${news}/${reply.to.thread}`;
  const told = await tx.db.selectFrom('receipts').select('seq').where('key', '=', key).executeTakeFirst();
  if (told) return;
  await addReply(tx, key, { ...reply, answers: [] }, { ticket });
  if (reply.resolvesThread)
    await addAction(tx, `${key}/resolution`, { kind: 'resolution', to: reply.to, after: key }, ticket);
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

/** Has the copies of a reply removed. `copy` is the one that showed it to be doubled. */
export function addRemoval(tx: Tx, of: string, to: Address, copy: string): Promise<void> {
  const content = { kind: 'removal', to, of } as const;
  return addReceipt(tx, to.thread, {
    key: `${of}/removal/${copy}`,
    ticket: null,
    duringPause: false,
    content,
  });
}

export function addAction(tx: Tx, key: string, content: ForgeAction, ticket?: string): Promise<void> {
  return addReceipt(tx, content.to.thread, { key, ticket: ticket ?? null, duringPause: false, content });
}

/** Records a reply that stands at this URL already. False if it has a receipt. */
export async function addSentReply(
  tx: Tx,
  key: string,
  ticket: string,
  reply: Reply,
  url: string,
): Promise<boolean> {
  if (await findReceiptSentAs(tx.db, await outgoingKey(tx.db, key))) return false;
  await addReply(tx, key, reply, { ticket });
  await storeReceipt(tx, { ...(await readReceipt(tx.db, key)), state: 'sent', url });
  return true;
}

async function addReceipt(
  tx: Tx,
  thread: ThreadId,
  cause: Pick<Receipt, 'key' | 'ticket' | 'content' | 'duringPause'>,
): Promise<void> {
  const { key, ticket } = cause;
  const untried = { url: null, reason: null, dueAt: tx.now, failures: 0, misses: null, withdrawn: false };
  const outgoing_key = await outgoingKey(tx.db, key);
  const posted = await unrecordedWithKey(tx.db, outgoing_key);
  const receipt: Receipt = {
    ...cause,
    ...untried,
    state: 'pending',
    ...(posted && { state: 'sent', url: posted.url }),
  };
  await tx.db
    .insertInto('receipts')
    .values({
      key,
      outgoing_key,
      thread,
      ticket,
      body: JSON.stringify(receipt),
      due_at: posted ? null : tx.now,
      at: tx.now,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  wakeWorkflow(tx, 'outbox', thread);
}

export async function readReceipt(db: Db, key: string): Promise<Receipt> {
  return (await db.selectFrom('receipts').select('body').where('key', '=', key).executeTakeFirstOrThrow())
    .body;
}

/** By the key that travelled with it, or by the start of that. */
export async function findReceiptSentAs(db: Db, key: string): Promise<Receipt | undefined> {
  const receipts = db.selectFrom('receipts').select('body');
  const found = receipts.where('outgoing_key', '>=', key).where('outgoing_key', '<', `${key}~`);
  return (await found.executeTakeFirst())?.body;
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
export async function readTicketReceipts(db: Db, ticket: string): Promise<Receipt[]> {
  return (await newestReceipts(db, 'ticket', ticket)).map((row) => row.body);
}

export async function withdrawReplies(tx: Tx, ticket: string): Promise<void> {
  for (const receipt of await readTicketReceipts(tx.db, ticket)) {
    if (receipt.state === 'pending') await storeReceipt(tx, withdraw(receipt));
  }
}

/** The newest so many of a ticket or a thread, with when each was made. Oldest first. */
export async function newestReceipts(
  db: Db,
  column: 'ticket' | 'thread',
  id: string,
  limit = Number.MAX_SAFE_INTEGER,
): Promise<{ body: Receipt; thread: ThreadId; at: number }[]> {
  const receipts = db.selectFrom('receipts').select(['body', 'thread', 'at']).where(column, '=', id);
  return (await receipts.orderBy('seq', 'desc').limit(limit).execute()).reverse();
}
