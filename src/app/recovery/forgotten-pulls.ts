// A branch names its ticket, so a pull request shows forgotten work even if that was never told of on the forge.
import { ticketOfBranch } from '../../domain/conventions.ts';
import { repositoryOf } from '../../domain/repository.ts';
import type { PullRequest, Thread } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { readInstallation } from '../../ledger/facts.ts';
import { findTicket, openTicketIds, readTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { findThread, storeThread } from '../../ledger/triggers.ts';
import { addUnrecorded, readForgottenPosts } from '../../ledger/unrecorded.ts';
import type { AppContext } from '../context.ts';
import { redacted } from '../redact.ts';

/** Notes the pull requests that no ticket tracks, for `catchUpTickets`. */
export async function noteForgottenPulls({ db, now }: Tx, threads: readonly Thread[]): Promise<void> {
  const installation = await readInstallation(db);
  for (const { id: thread, url, pull } of threads) {
    const id = pull && ticketOfBranch(pull, installation);
    if (!id) continue;
    const ticket = await findTicket(db, id);
    if (ticket && !hasForgotten(ticket, pull)) continue;
    await addUnrecorded(db, {
      ...{ url, thread, repository: repositoryOf(thread), ticket: id, at: now, seen_at: now },
      ...{ kind: 'pull', key: '', answers: '', text: '', is_foreign: 0, is_applied: ticket ? 0 : 1 },
    });
  }
}

/** Not one that it is opening now, nor one that a person opened from its branch or from a copy of that. */
function hasForgotten(ticket: Ticket, { thread, branch }: PullRequest): boolean {
  if (ticket.repository !== repositoryOf(thread) || ticket.claim !== null) return false;
  // The repository's own conventions can rename a branch until its first clone.
  const isOwn = branch.startsWith(ticket.branchStem) || ticket.turns === 0;
  return isOwn && !ticket.pulls.some((tracked) => tracked.branch === branch);
}

/** A poll passes over a pull request that it cannot read, so a start asks for each one that may be forgotten. */
export async function lookForForgottenPulls(app: AppContext, isRestored: boolean): Promise<void> {
  const { db } = app.ledger;
  for (const id of await openTicketIds(db)) {
    const ticket = await readTicket(db, id);
    if (ticket.awaitsRepository) continue;
    if (isRestored || (await readForgottenPosts(db, id)).length > 0) await lookForForgottenPull(app, ticket);
  }
}

export async function lookForForgottenPull(
  { ledger, repositories, redact }: AppContext,
  { repository, line, pulls }: Ticket,
): Promise<void> {
  if (line.fork || pulls.some(({ past }) => !past)) return;
  const found = await repositories.of(repository).forge.findPull(line.branch);
  if (!found) return;
  const thread = redacted(found, redact);
  await ledger.transact(async (tx) => {
    if (!(await findThread(tx.db, thread.id))) await storeThread(tx, thread);
    await noteForgottenPulls(tx, [thread]);
  });
}
