import * as words from '../../domain/approval-words.ts';
import { type Approval, pendingPlan } from '../../domain/approval.ts';
import { approvalRefusal } from '../../domain/rules/approval.ts';
import { type Address, sourceOf } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Command } from '../../intake/commands.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { newestReceipts } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { conventionsOf } from '../../platforms/conventions.ts';

/** Takes an allowed person's `approve`, and gives the answer to it. */
export async function approveInThread(
  tx: Tx,
  ticket: Ticket,
  message: Message,
  { plan: named, note }: Command,
  to: Address,
): Promise<string> {
  const { approval } = ticket;
  if (!approval) return words.nothingToApprove(ticket);
  const refusal =
    approvalRefusal(ticket, named) ?? (await whyUnseen(tx.db, ticket, approval, message, named));
  if (refusal !== undefined) return refusal;
  const plan = pendingPlan(ticket)?.number;
  const event = { kind: 'approved', by: message.sender.login, ...(plan && { plan, note, to }) } as const;
  return (await apply(tx, ticket.id, message.id, event)).refusal ?? words.approved(ticket, approval);
}

/** A person can approve only what they could see, which is the ticket's newest notice once that is posted where they look. */
async function whyUnseen(
  db: Db,
  ticket: Ticket,
  approval: Approval,
  message: Message,
  named: number | undefined,
): Promise<string | undefined> {
  const source = sourceOf(message.thread);
  const notices = (await newestReceipts(db, 'ticket', ticket.id)).flatMap(({ body, thread, at }) =>
    body.content.kind === 'approval' ? [{ ...body, text: body.content.text, thread, at }] : [],
  );
  // Their own thread may show an older plan as the newest, so one that is posted elsewhere must be named.
  const isOfThread = approval.subject === 'plan' && named === undefined;
  const notice = notices.findLast(({ thread }) =>
    isOfThread ? thread === message.thread : sourceOf(thread) === source,
  );
  if (!notice || notice.text !== notices.at(-1)?.text || notice.state === 'dropped')
    return words.approvedUnseen(ticket, approval);
  const { state, url, sentAt = notice.at } = notice;
  const { references } = conventionsOf(source) ?? {};
  // Times are the last resort, since the source's clock is another and may count whole seconds.
  const isEarly =
    state === 'pending' ||
    (references?.isEarlier?.(message.url, url ?? '') ?? Date.parse(message.at) + 1000 <= sentAt);
  return isEarly ? words.approvedTooEarly(ticket, approval) : undefined;
}
