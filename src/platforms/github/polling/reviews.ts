import { inlineCommentOf, type Threaded } from '../inline-comments.ts';
import {
  type InlinePayload,
  inlineSchema,
  type PullPayload,
  type ReviewPayload,
  reviewSchema,
} from '../payloads.ts';
import { groupReviews, inlineOf, isBare, reviewId, reviewOf } from '../writings.ts';
import { noteDismissal } from './changes.ts';
import { consider } from './messages.ts';
import type { GitHubPoll } from './pass.ts';

/** The longest that a review which looks complete waits for further inline comments, in milliseconds. */
const longestRest = 5000;

/** Notes each review with its inline comments as one message, and each inline reply as another. */
export async function readReviews(pass: GitHubPoll, pull: PullPayload, hasChanged: boolean): Promise<void> {
  const { number } = pull;
  const listed = await pass.list(reviewSchema, number, `pulls/${number}/reviews`);
  const inlines = await pass.list(inlineSchema, number, `pulls/${number}/comments`);
  const { reviews, replies, orphans } = groupReviews(listed, inlines);
  const someAreMissing = inlines.length < (pull.review_comments ?? 0);

  for (const review of listed) if (review.state === 'DISMISSED') await noteDismissal(pass, pull, review);

  const alone = [...replies];
  for (const orphan of orphans) {
    if (pass.mayLag(orphan.updated_at)) pass.unsettled.add(number);
    else alone.push(orphan);
  }
  for (const { review, inlines: all } of reviews) {
    const stored = (await pass.request.recordedMessage(reviewId(review)))?.review;
    if (!stored && isArriving(pass, review, all, someAreMissing)) {
      pass.unsettled.add(number);
      continue;
    }
    // A comment that turns up apart from its review, against all waiting, is a message of its own and not lost.
    const included = stored && new Set(stored.comments.map(({ id }) => id));
    const together: Threaded[] = [];
    for (const inline of all) {
      const isApart = included
        ? !included.has(inlineCommentOf(inline).id)
        : await pass.request.isRecorded(inlineOf(number, inline).id);
      (isApart ? alone : together).push(inline);
    }
    if (isBare(review) && together.length === 0) continue;
    // A review has no stamp for an edit of its body, so it may be as late as its pull request's last change.
    const writing = reviewOf(number, review, together);
    await consider(
      pass,
      hasChanged ? { ...writing, updated: Math.max(writing.updated, pull.updated_at) } : writing,
    );
  }
  for (const inline of alone) await consider(pass, inlineOf(number, inline));
}

/** Reviews and inline comments are separate lists, and either can be ahead of the other. */
function isArriving(
  pass: GitHubPoll,
  review: ReviewPayload,
  inlines: readonly InlinePayload[],
  someAreMissing: boolean,
): boolean {
  const submitted = review.submitted_at ?? 0;
  if (!pass.mayLag(submitted)) return false;
  const rest = Math.floor(Math.min(pass.connection.options.settleTime, longestRest) / 1000);
  return (
    someAreMissing ||
    (isBare(review) && inlines.length === 0) ||
    Math.max(0, pass.client.now - submitted) < rest
  );
}
