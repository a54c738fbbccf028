import * as words from '../../domain/reply-templates.ts';
import { type Repository, repositoryOf } from '../../domain/repository.ts';
import { apply } from '../../ledger/apply-event.ts';
import { problemKey, undecidedTriggers } from '../../ledger/evals.ts';
import { overdueEvals, overdueThreads } from '../../ledger/overdue.ts';
import { policyFor } from '../../ledger/policies.ts';
import { clearProblems, stepProblemKey } from '../../ledger/problems.ts';
import {
  markStateChange,
  type RecordedRepository,
  stateSince,
  storeRepository,
} from '../../ledger/repositories.ts';
import { openRequesters } from '../../ledger/requesters.ts';
import { openTicketIds, ticketsAwaitingRepository } from '../../ledger/tickets.ts';
import { type Tx, wakeWorkflow } from '../../ledger/transaction.ts';
import { tellOfPolicy } from '../access/policy-notice.ts';
import { wakeAfterModelChange } from '../scheduling/outages.ts';

const ever = Number.MAX_SAFE_INTEGER;

/** Stores what has become of a repository, together with all that follows for its tickets. */
export async function recordChange(
  tx: Tx,
  before: Repository | undefined,
  { entry, ...after }: RecordedRepository,
): Promise<void> {
  const { db } = tx;
  const isRenamed =
    before && [before.name, ...before.formerNames].join() !== [after.name, ...after.formerNames].join();
  // Overrides go by name, so a new one can bring another policy under the same version.
  const requesters = isRenamed ? await openRequesters(db, after.key) : [];
  const former = requesters.length > 0 ? await policyFor(db, after.key) : undefined;
  await storeRepository(db, after, entry);
  if (former) {
    const { policy } = await policyFor(db, after.key);
    for (const requester of requesters)
      await tellOfPolicy(tx, requester, { before: former.policy, after: policy });
  }
  if (isRenamed) await wakeAfterModelChange(tx);
  if (!before || before.state === after.state) return;
  // Its tickets are held already, and have waited since it went.
  if (after.state === 'unread' && before.state !== 'served') return;
  if (after.state === 'served') await takeUpAgain(tx, after);
  else await holdTickets(tx, after);
  await markStateChange(tx, after.key);
}

async function holdTickets(tx: Tx, repository: Repository): Promise<void> {
  const lost = { kind: 'repositoryLost', reason: words.whyUnserved(repository) } as const;
  const open = await openTicketIds(tx.db, repository.key);
  for (const id of open) await apply(tx, id, undefined, lost);
  // What failed before its cause was known is now the repository's one problem.
  const undecided = (await undecidedTriggers(tx.db)).filter(
    ({ thread }) => repositoryOf(thread) === repository.key,
  );
  await clearProblems(tx.db, [...open.map(stepProblemKey), ...undecided.map(({ id }) => problemKey(id))]);
}

/** All that was written meanwhile has been read by now. */
async function takeUpAgain(tx: Tx, { key }: Repository): Promise<void> {
  const back = { kind: 'repositoryBack', lostAt: await stateSince(tx.db, key) } as const;
  for (const id of await ticketsAwaitingRepository(tx.db, key)) await apply(tx, id, undefined, back);
  for (const { id } of [
    ...(await overdueThreads(tx.db, 'triggers', ever)),
    ...(await overdueEvals(tx.db, ever)),
  ])
    if ((repositoryOf(id) ?? key) === key) wakeWorkflow(tx, 'thread', id);
  for (const { id } of await overdueThreads(tx.db, 'receipts', ever))
    if (repositoryOf(id) === key) wakeWorkflow(tx, 'outbox', id);
}
