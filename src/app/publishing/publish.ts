import type { BranchSpec } from '../../domain/change.ts';
import type { Delivery, DeliveryRejection, PublishResult } from '../../domain/delivery.ts';
import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import type { PullRequest } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { Undeliverable } from '../../git/errors.ts';
import type { Inspection } from '../../git/mirror.ts';
import { mandateOf } from '../../ledger/tickets.ts';
import { findThread, readTrigger, storeThread } from '../../ledger/triggers.ts';
import type { Permit } from '../../platforms/source.ts';
import { breachesOf, changesNothing, describeSlips } from '../../policy/limits.ts';
import type { Policy } from '../../policy/policy.ts';
import type { RepositoryContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { currentBase, currentPull, finalHeads, onBranch } from './current-branch.ts';
import { permitFor } from './permits.ts';

const pushTimeout = 10 * 60_000;

/** Everything is read and judged again, since any of it may have changed while the check ran. */
export async function pushAndPropose(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
): Promise<DeliveryRejection | PublishResult> {
  try {
    const pull = ticket.line.fork ? undefined : await currentPull(repo, ticket);
    // A push to the branch of a closed pull request would reach nobody.
    if (pull && pull.state !== 'open') return resultOn(pull, delivery);
    const base = pull?.base ?? (await currentBase(repo, ticket));
    return await onBranch(repo, ticket, base, (spec) =>
      publishOn(repo, { ...ticket, line: spec }, delivery, pull),
    );
  } catch (error) {
    return refusal('pullRequest', error);
  }
}

async function publishOn(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  pull: PullRequest | undefined,
): Promise<DeliveryRejection | PublishResult> {
  const { ledger, mirror, forge } = repo;
  const { check } = repo.workspace;
  const { id, epoch, line } = ticket;
  const inspection = await mirror.inspect(line, delivery.commit, finalHeads(ticket));
  const { policy, version } = await repo.policy(ledger.db);
  const rejection = await findRejection(repo, ticket, inspection, policy);
  if (rejection) return rejection;
  if (!inspection.landed && check !== undefined && delivery.passedCheck !== check)
    return { kind: 'unchecked' };
  if (line.fork) return asPatch(await mirror.patch(line, delivery.commit));

  const permit = permitFor(repo, { ticket: id, epoch }, 'publish', version);
  if (!inspection.landed) {
    const instead = await push(repo, ticket, delivery, permit).catch((error: unknown) =>
      refusal('push', error),
    );
    if (instead) return instead;
  }
  // The clone has the worker's own commit, which must never be delivered a second time.
  if (delivery.original) await mirror.notePushed(line, [delivery.original]);
  // It may have been merged between the last look and the push.
  return resultOn(
    pull ? await forge.pull(pull.thread) : await propose(repo, ticket, delivery, permit),
    delivery,
  );
}

/** Gives what happened instead, if the commit was not pushed. */
async function push(
  { mirror, forge }: RepositoryContext,
  { id, line }: { id: string; line: BranchSpec },
  { commit, signed }: Delivery,
  permit: Permit,
): Promise<DeliveryRejection | PublishResult | undefined> {
  await permit();
  const copy = signed ? undefined : await mirror.signAtForge(id, line, commit, permit);
  if (copy) return { kind: 'signed', commit: copy };

  const pushed = await mirror.push(line, commit, AbortSignal.timeout(pushTimeout));
  if (pushed.kind === 'pushed') return undefined;
  if (pushed.kind !== 'rejected') return pushed;
  const merged = forge.mayMeanBehind?.(pushed.words) ? await mirror.mergeBase(id, line, commit) : 'contained';
  if (merged === 'contained') return { kind: 'rejected', what: 'push', words: pushed.words };
  return merged === 'conflict' ? { kind: 'behind' } : { kind: 'baseMerged', commit: merged.commit };
}

function resultOn(pull: PullRequest, { commit }: Delivery): PublishResult {
  const hasCommit = pull.state === 'open' || pull.head === commit;
  return hasCommit ? { kind: 'pushed', pull, commit } : { kind: 'closed', pull };
}

function refusal(what: 'push' | 'pullRequest', error: unknown): DeliveryRejection {
  if (faultOf(error).kind !== 'gone') throw error;
  return { kind: 'rejected', what, words: messageOf(error) };
}

function asPatch(patch: string): DeliveryRejection | PublishResult {
  if (patch.length <= words.patchLimit) return { kind: 'patch', patch };
  const breach = `Work on a fork is delivered as a patch of at most ${words.patchLimit} characters. This one has ${patch.length}.`;
  return { kind: 'breach', breaches: [breach] };
}

async function propose(
  { ledger, forge }: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  permit: Permit,
): Promise<PullRequest> {
  const request = await readTrigger(ledger.db, (await mandateOf(ledger.db, ticket.id)).trigger);
  const draft = {
    ...ticket.line,
    title: delivery.title ?? ticket.title,
    body: words.pullBody(ticket, delivery, request.url),
    closes: delivery.resolves ? ticket.origin.thread : undefined,
  };
  const thread = await forge.openPull(draft, permit);
  if (!thread.pull) throw new Error(`${thread.url} is not a pull request.`);
  await ledger.transact(async (tx) => {
    if (!(await findThread(tx.db, thread.id))) await storeThread(tx, thread);
  });
  return thread.pull;
}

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
  const faults = isNoChange ? [changesNothing] : describeSlips(slips);
  return faults.length > 0 ? { kind: 'unfit', faults: faults.map(redact) } : undefined;
}

export function rejectionFromError(error: unknown): DeliveryRejection {
  if (!(error instanceof Undeliverable)) throw error;
  return error.lacks === 'commit'
    ? { kind: 'lost' }
    : { kind: 'rejected', what: 'push', words: error.message };
}
