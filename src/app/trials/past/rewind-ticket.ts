import { openTicket } from '../../../domain/open-ticket.ts';
import { reduceTicket } from '../../../domain/reduce-ticket.ts';
import type { Ticket } from '../../../domain/ticket.ts';
import type { EvalRow } from '../../../ledger/evals.ts';
import { eventsUntil, mandateHistory } from '../../../ledger/history.ts';
import { readTicket } from '../../../ledger/tickets.ts';
import type { RouterFacts } from '../../../prompts/facts.ts';
import type { RepositoryContext } from '../../context.ts';

/** A ticket as an Eval found it, by running its events again. Nothing if it did not exist yet. */
export async function rewindTicket(
  { ledger: { db }, budgets }: RepositoryContext,
  id: string,
  judged: EvalRow,
): Promise<RouterFacts['tickets'][number] | undefined> {
  // A thread's Evals run in order, so this one saw what those before it granted, even if that was after it was queued.
  const mandates = (await mandateHistory(db, id)).filter(({ at, thread, eval: granting }) =>
    thread === judged.thread && granting !== null ? granting < judged.id : at <= judged.at,
  );
  const [first, last] = [mandates[0], mandates.at(-1)];
  if (!first || !last) return undefined;

  const today = await readTicket(db, id);
  const askedOn = today.pulls.find(({ openedByTicket }) => !openedByTicket);
  const thread = { id: today.origin.thread, url: '', title: '', author: first.body.requester, open: true };
  let ticket: Ticket = openTicket({
    ...{ id, repository: today.repository, title: today.title, origin: today.origin, mandate: first.body },
    thread: { ...thread, pull: askedOn && { ...askedOn, state: 'open' } },
    ...{ defaultBranch: today.line.base, formerBranch: today.branchStem, installation: '' },
  });
  const ofDecision = ['given', 'stop', 'extended'].map((kind) => `${judged.trigger}/${kind}`);
  for (const { id: eventId, body, at } of await eventsUntil(db, id, Math.max(judged.at, last.at))) {
    if (at >= judged.at && ofDecision.includes(eventId)) break;
    ({ ticket } = reduceTicket(ticket, body, at, budgets));
  }
  return { ticket, mandate: last.body };
}
