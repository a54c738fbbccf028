import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { MergeAnswer, MergeFacts } from '../forge.ts';
import { ciVerdict, haveTestedBase } from '../shared/checks.ts';
import { answered, ForgeError } from '../shared/forge-error.ts';
import { baseEvents, toPullRequest } from '../shared/items.ts';
import { onThread } from '../shared/threads.ts';
import { standingVerdicts, toVerdict } from '../shared/verdicts.ts';
import type { Permit } from '../source.ts';
import type * as Api from './api-types.ts';
import { understood } from './api.ts';
import type { GiteaClient } from './client.ts';
import type { GiteaConnection } from './connection.ts';
import type { GiteaRepository } from './payloads.ts';
import { readPull, readTimeline, strictly } from './reader.ts';
import { commentIdAt, datedBy, listReviews } from './reviews.ts';

const sizeSchema = z.object({ additions: z.number(), deletions: z.number() });

export function mergeFacts(
  { client, checks, options }: GiteaConnection,
  thread: ThreadId,
): Promise<MergeFacts> {
  return onThread(client, thread, async (number) => {
    const answer = await client.get(z.unknown(), `pulls/${number}`);
    const pull = understood(client.schemas.pull, answer, 'pull request');
    const { additions, deletions } = understood(sizeSchema, answer, 'pull request');
    const found = await checks.on(pull.head.sha, {});
    const reviews = await listReviews(client, strictly, number);
    // Read last, so that it also shows a change of base during the other reads.
    const timeline = await readTimeline(client, strictly, number);
    const change = timeline.findLast(({ event }) => baseEvents.includes(event));
    const ci = ciVerdict(found, client.now, options.ciSettle);
    return {
      pull: toPullRequest(client.ids, pull),
      changedLines: additions + deletions,
      ci: ci === 'passed' && change && !haveTestedBase(found, change.created_at) ? 'outdated' : ci,
      // Reviews and events take their ids from one sequence.
      reviews: standingVerdicts(datedBy(timeline, reviews)).map((review) =>
        toVerdict(review, (commentIdAt(review.html_url) ?? 0) < (change?.id ?? 0)),
      ),
    };
  });
}

/** Gitea answers 405 to most refusals, so only its words tell them apart. The second is a race with the base. */
const passing = /try again later|merge push out of date/i;

export async function merge(
  client: GiteaClient,
  thread: ThreadId,
  commit: string,
  permit: Permit,
): Promise<MergeAnswer> {
  const { number } = await readPull(client, thread);
  const style = mergeStyle(await client.readRepository());
  if (!style)
    return { merged: false, kind: 'lasting', reason: "The repository's settings allow no merge style." };
  // Without `force_merge`, branch protection holds for an admin too.
  const order: Api.MergePullRequestOption = { Do: style, head_commit_id: commit };
  try {
    await client.inWriteLane(permit, (write) => write('POST', `pulls/${number}/merge`, order));
    return { merged: true };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const after = await readPull(client, thread).catch(() => Promise.reject(error));
    if (after.merged_at && after.head.sha === commit) return { merged: true };
    if (!answered(error, 403, 404, 405, 409, 422, 423)) throw error;
    const mayPass = passing.test(error.message) && after.state === 'open' && after.head.sha === commit;
    return {
      merged: false,
      kind: mayPass ? 'passing' : 'lasting',
      reason: error.message.replace(/\s+/g, ' '),
    };
  }
}

/** The repository's default style, or else the first that it allows. */
function mergeStyle(repository: GiteaRepository): Api.MergePullRequestOption['Do'] {
  const styles = [
    ['merge', repository.allow_merge_commits],
    ['squash', repository.allow_squash_merge],
    ['rebase', repository.allow_rebase],
    ['rebase-merge', repository.allow_rebase_explicit],
    ['fast-forward-only', repository.allow_fast_forward_only_merge],
  ] as const;
  const allowed = styles.filter(([, isAllowed]) => isAllowed).map(([style]) => style);
  return allowed.find((style) => style === repository.default_merge_style) ?? allowed[0];
}
