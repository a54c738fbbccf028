import type { DeliveryRejection } from '../../domain/delivery.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { Undeliverable } from '../../git/errors.ts';
import type { Inspection } from '../../git/mirror.ts';
import { mandateOf } from '../../ledger/tickets.ts';
import { changesNothing, faultsOf } from '../../policy/fitness.ts';
import { breachesOf } from '../../policy/limits.ts';
import type { Policy } from '../../policy/policy.ts';
import type { RepositoryContext } from '../context.ts';

/** Why this commit may not be pushed as things stand, if there is a reason. */
export async function findRejection(
  { ledger, forge, redact }: RepositoryContext,
  ticket: Ticket,
  inspection: Inspection,
  policy: Policy,
): Promise<DeliveryRejection | undefined> {
  const { landed, rewritten, diverged, change, slips } = inspection;
  if (landed) return undefined;
  if (rewritten) return { kind: 'rewritten' };
  if (diverged) return { kind: 'diverged' };
  const { paths } = await mandateOf(ledger.db, ticket.id);
  const breaches = breachesOf(change, policy.limits, paths, forge.workflowFiles);
  if (breaches.length > 0) return { kind: 'breach', breaches: breaches.map(redact) };
  // On a pull request that exists, undoing all of it is a change that a person may ask for.
  const wouldOpenPull = !ticket.line.fork && ticket.pulls.every((pull) => pull.past);
  const isNoChange = inspection.leavesBranchAsItIs || (wouldOpenPull && inspection.leavesBaseAsItIs);
  const faults = isNoChange ? [changesNothing] : faultsOf(slips);
  return faults.length > 0 ? { kind: 'unfit', faults: faults.map(redact) } : undefined;
}

export function rejectionFromError(error: unknown): DeliveryRejection {
  if (!(error instanceof Undeliverable)) throw error;
  return error.lacks === 'commit'
    ? { kind: 'lost' }
    : { kind: 'rejected', what: 'push', words: error.message };
}
