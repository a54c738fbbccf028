import type { BranchSpec } from '../../domain/change.ts';
import type { Delivery, DeliveryRejection, PublishResult } from '../../domain/delivery.ts';
import type { LfsFile } from '../../domain/linked-content.ts';
import { messageOf } from '../../domain/message-of.ts';
import { openPull } from '../../domain/pulls.ts';
import * as words from '../../domain/reply-templates.ts';
import type { PullRequest } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { effectiveSettings } from '../effective-settings.ts';
import { newLfsFiles } from './linked-content.ts';

import type { Permit } from '../../platforms/source.ts';

import type { RepositoryContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { currentBase, currentPull, finalHeads, onBranch } from './current-branch.ts';
import { permitFor } from './permits.ts';
import { keepPullTrue, openPullRequest } from './pull-request.ts';
import { findExcesses, findRejection } from './verdict.ts';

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

/** For a report with no new commit. */
export async function describePull(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
): Promise<PublishResult> {
  const pull = openPull(ticket);
  const { version } = await repo.policy(repo.ledger.db);
  const permit = permitFor(repo, { ticket: ticket.id, epoch: ticket.epoch }, 'publish', version);
  return { kind: 'described', remarks: pull ? await keepPullTrue(repo, ticket, delivery, pull, permit) : [] };
}

async function publishOn(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  pull: PullRequest | undefined,
): Promise<DeliveryRejection | PublishResult> {
  const { mirror, forge } = repo;
  const { id, epoch, line } = ticket;
  const inspection = await mirror.inspect(line, delivery.commit, finalHeads(ticket));
  const { policy, version, workspace, fileCommit } = await effectiveSettings(repo);
  const { check } = workspace;
  const rejection = await findRejection(repo, ticket, inspection, policy, delivery.replaces);
  if (rejection) return rejection;
  if (!inspection.landed && check !== undefined && delivery.passedCheck !== check)
    return { kind: 'unchecked' };
  const patch = line.fork && asPatch(await mirror.patch(line, delivery.commit), fileCommit);
  if (patch?.kind === 'breach') return patch;
  const excesses = await findExcesses(repo, ticket, delivery, inspection, policy.limits);
  if (excesses.length > 0) return { kind: 'oversized', excesses };
  if (patch) return patch;

  const permit = permitFor(repo, { ticket: id, epoch }, 'publish', version);
  if (!inspection.landed) {
    const instead = await push(repo, ticket, delivery, newLfsFiles(inspection), permit).catch(
      (error: unknown) => refusal('push', error),
    );
    if (instead) return instead;
  }
  await noteLanded(repo, line, delivery);
  // It may have been merged between the last look and the push.
  const latest = pull ? await forge.pull(pull.thread) : await openPullRequest(repo, ticket, delivery, permit);
  const result = resultOn(latest, delivery, await keepPullTrue(repo, ticket, delivery, latest, permit));
  return result.kind === 'pushed' ? { ...result, fileCommit } : result;
}

/** Tells the mirror what it cannot see from the branch alone. Safe to repeat. */
export async function noteLanded(
  { mirror }: RepositoryContext,
  line: BranchSpec,
  { commit, original, replaces }: Delivery,
): Promise<void> {
  // The clone has the worker's own commit, which must never be delivered a second time.
  if (original) await mirror.notePushed(line, [original]);
  if (replaces) await mirror.noteReplaced(line, replaces, commit);
}

/** Gives what happened instead, if the commit was not pushed. */
async function push(
  { mirror, forge }: RepositoryContext,
  { id, line }: { id: string; line: BranchSpec },
  { commit, signed, replaces }: Delivery,
  lfsFiles: readonly LfsFile[],
  permit: Permit,
): Promise<DeliveryRejection | PublishResult | undefined> {
  await permit();
  await mirror.lfs.upload(lfsFiles, line.branch);
  const copy = signed ? undefined : await mirror.signAtForge(id, line, commit, permit);
  if (copy) return { kind: 'signed', commit: copy };

  const pushed = await mirror.push(line, commit, AbortSignal.timeout(pushTimeout), replaces);
  if (pushed.kind === 'pushed') return undefined;
  if (pushed.kind !== 'rejected') return pushed;
  const merged = forge.mayMeanBehind?.(pushed.words) ? await mirror.mergeBase(id, line, commit) : 'contained';
  if (merged === 'contained') return { kind: 'rejected', what: 'push', words: pushed.words };
  return merged === 'conflict' ? { kind: 'behind' } : { kind: 'baseMerged', commit: merged.commit };
}

function resultOn(pull: PullRequest, { commit }: Delivery, remarks: readonly string[] = []): PublishResult {
  const hasCommit = pull.state === 'open' || pull.head === commit;
  return hasCommit ? { kind: 'pushed', pull, commit, remarks } : { kind: 'closed', pull };
}

function refusal(what: 'push' | 'pullRequest', error: unknown): DeliveryRejection {
  if (faultOf(error).kind !== 'gone') throw error;
  return { kind: 'rejected', what, words: messageOf(error) };
}

function asPatch(patch: string, fileCommit: string | undefined): DeliveryRejection | PublishResult {
  if (patch.length <= words.patchLimit) return { kind: 'patch', patch, fileCommit };
  const breach = `Work on a fork is delivered as a patch of at most ${words.patchLimit} characters. This one has ${patch.length}.`;
  return { kind: 'breach', breaches: [breach] };
}
