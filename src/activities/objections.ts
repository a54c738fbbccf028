import type { Inspection } from '../delivery/mirror.ts';
import { Undeliverable } from '../delivery/undeliverable.ts';
import type { Objection } from '../domain/delivery.ts';
import type { Ticket } from '../domain/ticket.ts';
import { mandateOf } from '../ledger/tickets.ts';
import { changesNothing, faultsOf } from '../policy/fitness.ts';
import { breachesOf } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import type { Control } from './control.ts';

/** Why this commit may not be pushed as things stand, if there is a reason. */
export async function objectionTo(
  { ledger, redact }: Control,
  ticket: Ticket,
  inspection: Inspection,
  policy: Policy,
): Promise<Objection | undefined> {
  const { landed, rewritten, diverged, change, slips } = inspection;
  if (landed) return undefined;
  if (rewritten) return { kind: 'rewritten' };
  if (diverged) return { kind: 'diverged' };
  const breaches = breachesOf(change, policy.limits, (await mandateOf(ledger.db, ticket.id)).paths);
  if (breaches.length > 0) return { kind: 'breach', breaches: breaches.map(redact) };
  // On a pull request that exists, undoing all of it is a change that a person may ask for.
  const wouldOpenPull = !ticket.line.fork && ticket.pulls.every((pull) => pull.past);
  const isNoChange = inspection.leavesBranchAsItIs || (wouldOpenPull && inspection.leavesBaseAsItIs);
  const faults = isNoChange ? [changesNothing] : faultsOf(slips);
  return faults.length > 0 ? { kind: 'unfit', faults: faults.map(redact) } : undefined;
}

export function objectionIn(error: unknown): Objection {
  if (!(error instanceof Undeliverable)) throw error;
  return error.lacks === 'commit'
    ? { kind: 'lost' }
    : { kind: 'rejected', what: 'push', words: error.message };
}
