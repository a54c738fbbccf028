import * as words from '../../domain/reply-templates.ts';
import { approvalRefusal } from '../../domain/rules/approval.ts';
import { sourceOf } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { newestReceipts } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { conventionsOf } from '../../platforms/conventions.ts';

/** Takes an allowed person's `approve`, and gives the answer to it. */
export async function approveInThread(tx: Tx, ticket: Ticket, message: Message): Promise<string> {
  const { approval } = ticket;
  const refusal = approvalRefusal(ticket);
  if (refusal !== undefined || !approval) return refusal ?? words.nothingToApprove(ticket);
  if (await precedesNotice(tx.db, ticket.id, message)) return words.approvedTooEarly(ticket, approval);
  const taken = await apply(tx, ticket.id, message.id, { kind: 'approved', by: message.sender.login });
  return taken.refusal ?? words.approved(ticket, approval);
}

/** A person can approve only what they could see, which is the ticket's newest notice once that is posted. */
async function precedesNotice(db: Db, ticket: string, message: Message): Promise<boolean> {
  const receipts = await newestReceipts(db, 'ticket', ticket);
  const notice = receipts.findLast(({ body }) => body.content.kind === 'approval');
  if (notice?.body.state !== 'sent') return true;
  const { url, sentAt = notice.at } = notice.body;
  const { references } = conventionsOf(sourceOf(message.thread)) ?? {};
  // Times are the last resort, since the source's clock is another and may count whole seconds.
  return references?.isEarlier?.(message.url, url ?? '') ?? Date.parse(message.at) + 1000 <= sentAt;
}
