import { groupReviews, inlineOf, isBare, reviewId, reviewOf } from '../authored-text.ts';
import { inlineCommentOf, type Threaded } from '../inline-comments.ts';
import {
  type InlinePayload,
  inlineSchema,
  type PullPayload,
  type ReviewPayload,
  reviewSchema,
} from '../payloads.ts';
import { noteDismissal } from './changes.ts';
import type { GitHubPoll } from './github-poll.ts';
import { consider } from './messages.ts';

/** The longest that a review which looks complete waits for further inline comments, in milliseconds. */
const longestRest = 5000;

/** Notes each review with its inline comments as one message, and each inline reply as another. */
export async function readReviews(
  context: GitHubPoll,
  pull: PullPayload,
  hasChanged: boolean,
): Promise<void> {
  const { number } = pull;
  const listed = await context.list(reviewSchema, number, `pulls/${number}/reviews`);
  const inlines = await context.list(inlineSchema, number, `pulls/${number}/comments`);
  const { reviews, replies, orphans } = groupReviews(listed, inlines);
  const someAreMissing = inlines.length < (pull.review_comments ?? 0);

  for (const review of listed) if (review.state === 'DISMISSED') await noteDismissal(context, pull, review);

  const alone = [...replies];
  for (const orphan of orphans) {
    if (context.mayLag(orphan.updated_at)) context.unsettled.add(number);
    else alone.push(orphan);
  }
  for (const { review, inlines: all } of reviews) {
    const stored = (await context.request.recordedMessage(reviewId(review)))?.review;
    if (!stored && isArriving(context, review, all, someAreMissing)) {
      context.unsettled.add(number);
      continue;
    }
    // A comment that turns up apart from its review, against all waiting, is a message of its own and not lost.
    const included = stored && new Set(stored.comments.map(({ id }) => id));
    const together: Threaded[] = [];
    for (const inline of all) {
      const isApart = included
        ? !included.has(inlineCommentOf(inline).id)
        : await context.request.isRecorded(inlineOf(number, inline).id);
      (isApart ? alone : together).push(inline);
    }
    if (isBare(review) && together.length === 0) continue;
    // A review has no stamp for an edit of its body, so it may be as late as its pull request's last change.
    const authored = reviewOf(number, review, together);
    await consider(
      context,
      hasChanged ? { ...authored, updated: Math.max(authored.updated, pull.updated_at) } : authored,
    );
  }
  for (const inline of alone) await consider(context, inlineOf(number, inline));
}

/** Reviews and inline comments are separate lists, and either can be ahead of the other. */
function isArriving(
  context: GitHubPoll,
  review: ReviewPayload,
  inlines: readonly InlinePayload[],
  someAreMissing: boolean,
): boolean {
  const submitted = review.submitted_at ?? 0;
  if (!context.mayLag(submitted)) return false;
  const rest = Math.floor(Math.min(context.connection.options.settleTime, longestRest) / 1000);
  return (
    someAreMissing ||
    (isBare(review) && inlines.length === 0) ||
    Math.max(0, context.client.now - submitted) < rest
  );
}
