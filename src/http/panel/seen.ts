import { createHash } from 'node:crypto';
import { asListed, type TicketSummary } from '../../app/queries/index.ts';

/**
 * What an answer or a retry responds to: the ticket's question, its hold or its end. A form sends it back, so that
 * a page that is out of date cannot act on something else.
 */
export function waitFingerprint({ stage, outcome, needsPerson, waitingFor }: TicketSummary): string {
  const wait = needsPerson && stage !== 'review' ? [stage, waitingFor] : [];
  return createHash('sha256')
    .update(JSON.stringify([outcome, wait]))
    .digest('hex')
    .slice(0, 16);
}

/** On its own page, or in a list. */
export function isAsSeen(ticket: TicketSummary, seen: string): boolean {
  return seen === waitFingerprint(ticket) || seen === waitFingerprint(asListed(ticket));
}
