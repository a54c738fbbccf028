// A button stays under its message for good, so a press counts only while that message still asks for it.
import { code } from '../../domain/markdown.ts';
import type { Receipt } from '../../domain/receipt.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { readTicketReceipts } from '../../ledger/receipts.ts';
import { outgoingKey } from '../../ledger/stamps.ts';

/** The key tells while the answer to the post is still on its way, and the URL where a restored ledger has read it back. */
export async function isPressedUnder(db: Db, { button, url }: Message, receipt: Receipt): Promise<boolean> {
  return url === receipt.url || button?.key === (await outgoingKey(db, receipt.key));
}

/** Whether it is a press of Retry under the news of a hold that has since ended, or been followed by another. */
export async function isOutdatedRetry(db: Db, ticket: Ticket, message: Message): Promise<boolean> {
  if (!message.button || ticket.outcome) return false;
  const notice = (await readTicketReceipts(db, ticket.id)).findLast(({ content }) =>
    ['blocked', 'failed'].includes(content.kind),
  );
  const isHeld = Boolean(ticket.hold ?? ticket.awaitsModel ?? ticket.awaitsRepository);
  return !isHeld || !notice || !(await isPressedUnder(db, message, notice));
}

export const outdatedRetry = ({ id }: Ticket): string =>
  `I did nothing, since ${id} has moved on from what that button was shown for. Mention me with \`status\` to see where it stands.`;

/** Nobody else in the thread sees a press. */
export const withPresser = (answer: string, { button, sender }: Message): string =>
  button ? `${answer} ${code(sender.login)} pressed the button.` : answer;
