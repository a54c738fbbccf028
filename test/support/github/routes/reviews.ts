import { z } from 'zod';
import { invalid, ok } from '../http/answer.ts';
import { bodyText, type Call, type Routes } from '../http/call.ts';
import { page, shown } from '../http/lists.ts';
import { positionedCommentJson, reviewJson } from '../json/pulls.ts';
import { stamp, type Review } from '../state/records.ts';
import { editBody, publish, recordEvent } from '../state/threads.ts';
import { commentInput } from './comments.ts';
import { addInlineComment, isVisible, placedComment, placeOf, startReview } from './inline-comments.ts';

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

export type Verdict = keyof typeof STATES;

const submission = z.object({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
  body: bodyText.optional(),
});

const newReview = submission.partial().extend({
  commit_id: z.string().optional(),
  comments: z.array(placedComment).default([]),
});

function reject(message: string): never {
  invalid('PullRequestReview', { message });
}

function reviewsOf(call: Call) {
  const thread = call.pullThread;
  return call.repository.reviews.filter((review) => review.thread === thread && isVisible(call, review));
}

const reviewOf = (call: Call) => call.find(reviewsOf(call), 'review_id');

export const commentsIn = (review: Review) =>
  review.thread.repository.inlineComments.filter((comment) => comment.review === review);

function checkVerdict(call: Call, verdict: Verdict, saysSomething: boolean) {
  call.requireUnlocked(call.pullThread);
  if (verdict !== 'COMMENT' && call.pullThread.author === call.actor) {
    reject(`Can not ${verdict === 'APPROVE' ? 'approve' : 'request changes on'} your own pull request`);
  }
  if (verdict !== 'APPROVE' && !saysSomething) reject('You need to leave a comment with this review');
}

/** Inline comments keep the `created_at` of their drafting; only `updated_at` moves. */
function submit(review: Review, verdict: Verdict) {
  review.state = STATES[verdict];
  review.submittedAt = stamp();
  for (const item of [review, ...commentsIn(review)]) {
    item.updatedAt = review.submittedAt;
    item.storedAt = performance.now();
  }
  publish(review);
}

export const reviewRoutes: Routes = {
  'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews': (call) =>
    page(call, shown(call, reviewsOf(call)), reviewJson),

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews': (call) => {
    const { event, body = '', comments, commit_id } = call.input('PullRequestReview', newReview);
    if (reviewsOf(call).some(({ state }) => state === 'PENDING')) {
      reject('User can only have one pending review per pull request');
    }
    if (event) checkVerdict(call, event, body !== '' || comments.length > 0);
    const commit = commit_id ? call.commit(commit_id) : call.pullThread.pull.head.sha;
    const places = comments.map((comment) => placeOf(call, commit, comment));
    const review = startReview(call, commit, body);
    comments.forEach((comment, index) => addInlineComment(review, comment.body, places[index]));
    if (event) submit(review, event);
    return ok(reviewJson(review));
  },

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}': (call) =>
    ok(reviewJson(reviewOf(call))),

  'PUT /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}': (call) => {
    const review = reviewOf(call);
    call.require('write', review.author);
    editBody(review, call.actor, call.input('PullRequestReview', commentInput).body);
    return ok(reviewJson(review));
  },

  'DELETE /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}': (call) => {
    const [review, repository] = [reviewOf(call), call.repository];
    if (review.state !== 'PENDING') reject('Can not delete a non-pending pull request review');
    repository.reviews = repository.reviews.filter((other) => other !== review);
    repository.inlineComments = repository.inlineComments.filter((comment) => comment.review !== review);
    return ok(reviewJson(review));
  },

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/events': (call) => {
    const review = reviewOf(call);
    const { event, body = review.body } = call.input('PullRequestReview', submission);
    if (review.state !== 'PENDING') reject('Can not submit a non-pending pull request review');
    checkVerdict(call, event, body !== '' || commentsIn(review).length > 0);
    review.body = body;
    submit(review, event);
    return ok(reviewJson(review));
  },

  'PUT /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/dismissals': (call) => {
    const review = reviewOf(call);
    call.require('write');
    const { message } = call.input('PullRequestReview', z.object({ message: z.string() }));
    const state = review.state.toLowerCase();
    if (!['approved', 'changes_requested'].includes(state)) reject(`Can not dismiss a ${state} review`);
    review.state = 'DISMISSED';
    recordEvent(review.thread, 'review_dismissed', call.actor, {
      dismissed_review: { state, review_id: review.id, dismissal_message: message },
    });
    call.world.events.post(review, 'dismissed', call.actor);
    return ok(reviewJson(review));
  },

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/comments': (call) =>
    page(call, shown(call, commentsIn(reviewOf(call))), positionedCommentJson),
};
