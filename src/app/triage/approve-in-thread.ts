import * as words from '../../domain/approval-words.ts';
import { type Approval, pendingPlan, approvalSubject } from '../../domain/approval.ts';
import type { Receipt, Reply } from '../../domain/receipt.ts';
import { approvalRefusal } from '../../domain/rules/approval.ts';
import { type Address, sourceOf } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Command } from '../../intake/commands.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordMessage } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import { addReply, newestReceipts } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { isPressedUnder } from './button-presses.ts';
import { isBefore } from './message-order.ts';

/** The receipt of a question to `approve`. */
export interface ApprovalNotice extends Receipt {
  readonly content: Reply;
  readonly at: number;
}

/** Takes an allowed person's `approve`, and gives the answer to it. `altered` are the keys of notices that others have changed. */
export async function approveInThread(
  tx: Tx,
  ticket: Ticket,
  message: Message,
  { plan: named, note }: Command,
  to: Address,
  altered: ReadonlySet<string>,
): Promise<string> {
  const { approval } = ticket;
  if (!approval) return words.nothingToApprove(ticket);
  const refusal = approvalRefusal(ticket, named);
  if (refusal !== undefined) return refusal;
  const notice = await noticeAnswered(tx.db, ticket, approval, message, named);
  if (!notice) return words.approvedUnseen(ticket, approval);
  if (message.button && !(await isPressedUnder(tx.db, message, notice)))
    return words.approvedByOldButton(ticket, approval);
  if (!message.button && isBefore(message, notice)) return words.approvedTooEarly(ticket, approval);
  if (altered.has(notice.key)) {
    await addReply(tx, `${message.id}/plan`, notice.content, { ticket: ticket.id });
    return words.approvedAltered(ticket, approval);
  }
  const plan = pendingPlan(ticket)?.number;
  const event = { kind: 'approved', by: message.sender.login, ...(plan && { plan, note, to }) } as const;
  const applied = await apply(tx, ticket.id, message.id, event);
  if (applied.refusal !== undefined) return applied.refusal;
  await recordMessage(tx, message, {
    action: 'approve',
    ticket: ticket.id,
    subject: approvalSubject(approval),
    detail: note,
  });
  return words.approved(ticket, approval);
}

/** A person can approve only what they could see, which is the ticket's newest notice once that is posted where they look. */
export async function noticeAnswered(
  db: Db,
  ticket: Ticket,
  approval: Approval,
  message: Message,
  named: number | undefined,
): Promise<ApprovalNotice | undefined> {
  const notices = (await newestReceipts(db, 'ticket', ticket.id)).flatMap(({ body, at }) =>
    body.content.kind === 'approval' ? [{ ...body, content: body.content, at }] : [],
  );
  // Their own thread may show an older plan as the newest, so one that is posted elsewhere must be named.
  const isOfThread = approval.subject === 'plan' && named === undefined;
  const notice = notices.findLast(({ content: { to } }) =>
    isOfThread ? to.thread === message.thread : sourceOf(to.thread) === sourceOf(message.thread),
  );
  const isNewest = notice?.content.text === notices.at(-1)?.content.text;
  return isNewest && notice?.state !== 'dropped' ? notice : undefined;
}
