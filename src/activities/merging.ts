import type { MoveResult } from '../domain/events.ts';
import { messageOf } from '../domain/message-of.ts';
import { openPull } from '../domain/pulls.ts';
import type { Ticket } from '../domain/ticket.ts';
import { isPaused } from '../ledger/facts.ts';
import { policyInForce } from '../ledger/policies.ts';
import { mandateOf, readTicket } from '../ledger/tickets.ts';
import { mergeRefusal } from '../policy/merge-rule.ts';
import type { TurnId } from '../runner/control-api.ts';
import type { Control } from './control.ts';
import { CalledOff, faultOf } from './failures.ts';
import { attempting, permitFor } from './permits.ts';
import { standingOf } from './standings.ts';

export interface MergingActivities {
  /** Applies the merge rule to the pull request as it stands, and merges exactly the head that it judged. */
  merge(move: TurnId): Promise<MoveResult | undefined>;
}

export function mergingActivities(control: Control): MergingActivities {
  const { ledger, redact } = control;
  return {
    merge: ({ ticket: id, epoch }) =>
      attempting(control, id, async () => {
        const ticket = await readTicket(ledger.db, id);
        if (ticket.epoch !== epoch) return undefined;
        const refusal = await mergeIfDue(control, ticket).catch(async (error: unknown) => {
          // Unless it only waits out a pause, a claim must be given up, or the ticket would do nothing else.
          const waits = ticket.outcome === null && (await isPaused(ledger.db));
          const calledOff = error instanceof CalledOff && ticket.claim && !waits;
          if (calledOff || faultOf(error).kind === 'gone') return messageOf(error);
          throw error;
        });
        return {
          kind: 'mergeConsidered',
          epoch,
          asked: ticket.merge.asked,
          refusal: refusal && redact(refusal),
        };
      }),
  };
}

/** Gives why it did not merge, or null. */
async function mergeIfDue(control: Control, ticket: Ticket): Promise<string | null> {
  const { ledger, forge, merger } = control;
  const thread = openPull(ticket)?.thread;
  if (!thread) return 'The pull request is not open.';
  const { policy, version } = await policyInForce(ledger.db);
  const { merge: mandateAllows } = await mandateOf(ledger.db, ticket.id);
  const { pull, changedLines, ci, reviews } = await forge.mergeFacts(thread);
  // An earlier attempt merged it, and its answer was lost.
  if (ticket.claim && pull.state === 'merged') return null;

  const verdicts = reviews.map(async ({ reviewer, verdict, commit }) => {
    return { verdict, commit, allowed: (await standingOf(control, reviewer, policy)) === 'allowed' };
  });
  const facts = { mandateAllows, open: pull.state === 'open', head: pull.head, changedLines, ci };
  const refusal = mergeRefusal({ ...facts, reviews: await Promise.all(verdicts) }, policy.merge);
  if (refusal !== undefined) return refusal;

  const permit = permitFor(control, { ticket: ticket.id, epoch: ticket.epoch }, 'merge', version);
  const answer = await merger.merge(thread, pull.head, permit);
  return answer.merged ? null : answer.reason;
}
