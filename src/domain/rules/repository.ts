// A ticket whose repository is archived or out of reach keeps all that it has, and waits with no slot.
import * as words from '../reply-templates.ts';
import { repositoryOf } from '../repository.ts';
import type { TicketDraft } from './draft.ts';
import { cutOffTurn } from './turns.ts';

/** The new epoch also ends a step that is running. Only a chat can be told, since the repository takes no reply. */
export function awaitRepository(draft: TicketDraft, reason: string): void {
  const { ticket } = draft;
  ticket.awaitsRepository = reason;
  ticket.awaitsModel = false;
  ticket.retryAt = null;
  ticket.epoch += 1;
  if (ticket.turn) cutOffTurn(draft);
  for (const { thread, followed } of ticket.subscriptions) {
    if (followed || repositoryOf(thread) !== undefined) continue;
    const to = thread === ticket.origin.thread ? ticket.origin : { thread };
    draft.replies.push({ kind: 'answer', to, text: words.repositoryAwaited(ticket, reason) });
  }
}

/** Nobody can say what became of a write there, and a stop must not wait for ever to hear it. */
export function giveUpClaim({ ticket }: TicketDraft): void {
  if (!ticket.awaitsRepository || !ticket.outcome) return;
  ticket.claim = null;
  ticket.delivery = null;
}
