import type { StepResult } from '../../domain/events.ts';
import { messageOf } from '../../domain/message-of.ts';
import { openPull } from '../../domain/pulls.ts';
import { isInMergeQueue, mustLeaveMergeQueue, waitsInQueue } from '../../domain/stage.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { isPaused } from '../../ledger/facts.ts';
import { readMandate, readTicket } from '../../ledger/tickets.ts';
import type { MergeFacts } from '../../platforms/forge.ts';
import { SourceError } from '../../platforms/source-error.ts';
import { mergeRefusal } from '../../policy/merge-rule.ts';
import type { Policy } from '../../policy/policy.ts';
import type { TurnId } from '../../runner/control-api.ts';
import { lookUpStanding } from '../access/standings.ts';
import type { RepositoryContext } from '../context.ts';
import { CalledOff, faultOf } from '../failures.ts';
import { permitFor } from './permits.ts';

/** About four minutes of retries. A refusal that outlasts them is named like a lasting one. */
const mostAttempts = 10;

/** Applies the merge rule to the pull request as it stands, and merges exactly the head that it judged. */
export async function considerMerge(
  repo: RepositoryContext,
  { ticket: id, epoch }: TurnId,
  attempt: number,
): Promise<StepResult | undefined> {
  const { ledger, redact } = repo;
  const ticket = await readTicket(ledger.db, id);
  if (ticket.epoch !== epoch) return undefined;
  const refusal = await mergeIfDue(repo, ticket, attempt).catch(async (error: unknown) => {
    // Unless it only waits out a pause, a claim must be given up, or the ticket would do nothing else.
    const waits = ticket.outcome === null && (await isPaused(ledger.db));
    const calledOff = error instanceof CalledOff && ticket.claim && !waits;
    if (calledOff || faultOf(error).kind === 'gone') return messageOf(error);
    throw error;
  });
  return {
    kind: 'mergeConsidered',
    epoch,
    // Leaving the queue judged nothing, so the merge stays due.
    asked: ticket.merge.asked - (mustLeaveMergeQueue(ticket) ? 1 : 0),
    refusal: refusal && redact(refusal),
  };
}

/** Gives why it did not merge, or null. */
async function mergeIfDue(repo: RepositoryContext, ticket: Ticket, attempt: number): Promise<string | null> {
  const { ledger, forge, merger } = repo;
  const thread = openPull(ticket)?.thread;
  if (!thread) return 'The pull request is not open.';
  if (mustLeaveMergeQueue(ticket)) {
    await forge.leaveMergeQueue?.(thread);
    return (await forge.pull(thread)).state === 'merged' ? null : 'Steward took it out of the merge queue.';
  }
  const { policy, version } = await repo.policy(ledger.db);
  const { pull, queue, refusal } = await judge(repo, ticket, thread, policy);
  const mayHaveBegun = ticket.claim !== null || isInMergeQueue(ticket);
  // The queue merged it, or an earlier attempt whose answer was lost.
  if (mayHaveBegun && pull.state === 'merged') return null;
  if (refusal !== undefined) {
    if (mayHaveBegun && queue === 'waiting') await forge.leaveMergeQueue?.(thread);
    return refusal;
  }

  const claim = permitFor(repo, { ticket: ticket.id, epoch: ticket.epoch }, 'merge', version);
  // The write may have waited its turn, and the forge itself guards only the head.
  const answer = await merger.merge(thread, pull.head, async () => {
    const now = await judge(repo, ticket, thread, policy);
    if (now.refusal !== undefined || now.pull.head !== pull.head || now.pull.base !== pull.base)
      throw new SourceError('The pull request changed just before its merge.', { kind: 'refused' });
    return claim();
  });
  if (answer.merged) return null;
  if (answer.kind === 'queued') return waitsInQueue;
  if (answer.kind === 'passing' && attempt < mostAttempts)
    throw new SourceError(answer.reason, { kind: 'refused' });
  return answer.reason;
}

/** Applies the merge rule to what the forge shows now. */
async function judge(
  repo: RepositoryContext,
  ticket: Ticket,
  thread: ThreadId,
  policy: Policy,
): Promise<MergeFacts & { readonly refusal: string | undefined }> {
  const { merge: mandateAllows } = await readMandate(repo.ledger.db, ticket.id);
  const facts = await repo.forge.mergeFacts(thread);
  const reviews = await Promise.all(
    facts.reviews.map(async (review) => {
      return { ...review, allowed: (await lookUpStanding(repo, review.reviewer, policy)) === 'allowed' };
    }),
  );
  const { state, head } = facts.pull;
  const merge = { ...facts, reviews, mandateAllows, head, open: state === 'open' };
  return { ...facts, refusal: mergeRefusal(merge, policy.merge) };
}
