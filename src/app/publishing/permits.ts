import type { StepResult } from '../../domain/events.ts';
import { isHeld } from '../../domain/inbox.ts';
import { messageOf } from '../../domain/message-of.ts';
import { apply } from '../../ledger/apply-event.ts';
import { isPaused } from '../../ledger/facts.ts';
import { raiseProblem, stepProblemKey } from '../../ledger/problems.ts';
import { currentTicket, repositoryOfTicket } from '../../ledger/tickets.ts';
import type { Permit } from '../../platforms/source.ts';
import type { TurnId } from '../../runner/control-api.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { CalledOff } from '../failures.ts';

const attemptsBeforeProblem = 3;

/**
 * The ledger's leave for a write that others can see, under the policy version that the write was judged by.
 * Once it is claimed, a stop waits to hear what landed.
 */
export function permitFor(
  repo: RepositoryContext,
  { ticket: id, epoch }: TurnId,
  write: 'publish' | 'merge',
  policyVersion: string,
): Permit {
  return async () => {
    await repo.ledger.transact(async (tx) => {
      const ticket = await currentTicket(tx, id);
      const unwanted =
        ticket.outcome !== null ||
        ticket.epoch !== epoch ||
        (write === 'merge' && ticket.inbox.some(isHeld)) ||
        (await isPaused(tx.db)) ||
        (await repo.policy(tx.db)).version !== policyVersion;
      const claim = { kind: 'claimed', epoch, write } as const;
      if (unwanted || (ticket.claim !== write && (await apply(tx, id, undefined, claim)).refusal)) {
        throw new CalledOff(`${id} is not to ${write} now.`);
      }
    });
    return AbortSignal.timeout(repo.writeTimeout);
  };
}

/** A step that was called off has no result. One that keeps failing is a problem until it has one. */
export async function withDeliveryProblem(
  { ledger, redact }: AppContext,
  ticket: string,
  attempt: number,
  step: () => Promise<StepResult | undefined>,
): Promise<StepResult | undefined> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof CalledOff) return undefined;
    if (attempt >= attemptsBeforeProblem) {
      const message = redact(`${ticket} cannot deliver, and keeps trying: ${messageOf(error)}`);
      const repository = await repositoryOfTicket(ledger.db, ticket);
      await raiseProblem(ledger.db, stepProblemKey(ticket), { kind: 'deliveryFailing', message, repository });
    }
    throw error;
  }
}
