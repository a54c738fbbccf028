import { openTicketIds, readTicket } from '../../ledger/tickets.ts';
import type { RepositoryContext } from '../context.ts';
import { catchUpTickets } from './catch-up-tickets.ts';
import { lookForForgottenPull } from './forgotten-pulls.ts';

/**
 * Lets the tickets of an unread repository go on, once a poll has come to its end. The ledger may have been restored
 * while it was away, so they first catch up as at a start.
 */
export async function serveAgain(repo: RepositoryContext, isStarting: boolean): Promise<void> {
  const { ledger, repositories, key } = repo;
  // A start does the rest itself, when it has read every source.
  if (isStarting) return repositories.markRead(key);
  for (const id of await openTicketIds(ledger.db, key))
    await lookForForgottenPull(repo, await readTicket(ledger.db, id));
  await repositories.markRead(key, catchUpTickets);
}
