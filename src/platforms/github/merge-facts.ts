import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { MergeFacts } from '../forge.ts';
import { ciVerdict } from './checks.ts';
import type { Client } from './client.ts';
import type { Connection } from './connection.ts';
import { GitHubError, understood } from './github-error.ts';
import { type PullPayload, pullRequestOf, type ReviewPayload, reviewSchema } from './payloads.ts';
import type { Check } from './standing-checks.ts';
import { readPull } from './threads.ts';
import { Timeline } from './timeline.ts';

export async function mergeFacts(connection: Connection, thread: ThreadId): Promise<MergeFacts> {
  const { client, checks, options, account } = connection;
  const pull = await readPull(client, thread);
  const size = understood(z.object({ additions: z.number(), deletions: z.number() }), pull, 'pull request');
  const found = await checks.on(pull.head.sha, { fresh: true, withHistory: true });
  const hidesFailure = await checks.hidesFailedWorkflow(pull.head.sha);
  const reviews = await standingReviews(client, pull);
  // Read last, so that it also shows a change of base during the other reads.
  const timeline = await Timeline.of(client, pull);
  const change = await timeline.lastChangeOfBase();

  const seen = hidesFailure ? 'failed' : ciVerdict(found, client.now, options.ciSettle);
  const ci = seen === 'passed' && checks.areIncomplete ? verdictOfUnseen(pull) : seen;
  const isOutdated = change && !haveTestedBase(found, change.created_at);
  const approvals = reviews.filter(({ state }) => state === 'APPROVED');
  const lastCheckBegan = found.reduce((latest, { began }) => Math.max(latest, began), 0);
  return {
    pull: pullRequestOf(pull),
    changedLines: size.additions + size.deletions,
    ci: ci === 'passed' && isOutdated ? 'outdated' : ci,
    queue: timeline.queueState(account, approvals, lastCheckBegan),
    reviews: reviews.map((review) => ({
      reviewer: review.user,
      verdict: review.state === 'APPROVED' ? 'approved' : 'changesRequested',
      commit: review.commit_id ?? null,
      ofEarlierBase: change !== undefined && !timeline.follows(review, change),
    })),
  };
}

/** A check that began in the very second of the change may have had either base. */
function haveTestedBase(checks: readonly Check[], changedAt: number): boolean {
  const earlier = checks.filter(({ began }) => began <= changedAt);
  return earlier.length < checks.length && earlier.every(({ isOfPush }) => isOfPush);
}

/** GitHub calls a pull request `unstable` while any check has not passed, also one that the token may not read. */
function verdictOfUnseen({ number, state, mergeable_state }: PullPayload): MergeFacts['ci'] {
  if (state === 'open' && mergeable_state === 'unknown')
    throw new GitHubError(`GitHub has yet to say whether all checks of #${number} passed`, {
      kind: 'refused',
    });
  return mergeable_state === 'unstable' ? 'pending' : 'passed';
}

async function standingReviews(client: Client, pull: PullPayload): Promise<ReviewPayload[]> {
  const items = await client.list(`pulls/${pull.number}/reviews`, { fresh: true });
  // One review that cannot be read might be a change request, so none is passed over.
  const verdicts = understood(z.array(reviewSchema), items, 'review')
    .filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state))
    .sort((a, b) => (a.submitted_at ?? 0) - (b.submitted_at ?? 0));
  // Dismissing a change request does not bring back the approval that it replaced.
  const newest = new Map(verdicts.map((review) => [review.user.id, review]));
  return [...newest.values()].filter(({ state }) => state !== 'DISMISSED');
}
