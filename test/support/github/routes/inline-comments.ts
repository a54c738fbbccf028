import { z } from 'zod';
import { created, found, invalid, noContent, ok } from '../http/answer.ts';
import { commentText, type Call, type Routes } from '../http/call.ts';
import { commentPage } from '../http/lists.ts';
import { inlineCommentJson } from '../json/pulls.ts';
import { placesIn } from '../state/diff.ts';
import { stamp, writing } from '../state/records.ts';
import type { CommitPlace, InlineComment, Place, Review } from '../state/records.ts';
import { editBody, publish } from '../state/threads.ts';
import { commentInput } from './comments.ts';

export const placedComment = z.object({
  body: commentText,
  path: z.string(),
  line: z.int().optional(),
  side: z.enum(['LEFT', 'RIGHT']).default('RIGHT'),
  start_line: z.int().optional(),
  start_side: z.enum(['LEFT', 'RIGHT']).optional(),
  position: z.int().optional(),
});

/** Until it is submitted, only its author sees a review and its comments. */
export const isVisible = (call: Call, review: Review) =>
  review.state !== 'PENDING' || review.author === call.incoming.viewer;

export const visibleInlineComments = (call: Call) =>
  call.repository.inlineComments.filter(({ review }) => isVisible(call, review));

export const inlineCommentOf = (call: Call) => call.find(visibleInlineComments(call), 'comment_id');

export function placeOf(call: Call, commit: string, wanted: z.infer<typeof placedComment>): CommitPlace {
  const { files } = call.repository.compare(call.pullThread.pull.base.sha, commit);
  const unresolved = (field: string) =>
    invalid('PullRequestReviewComment', {
      field: `pull_request_review_thread.${field}`,
      message: `${field} could not be resolved`,
    });
  const file = files.find(({ path }) => path === wanted.path) ?? unresolved('path');
  const fits = ({ line, side, position }: Place) =>
    wanted.line === undefined ? position === wanted.position : line === wanted.line && side === wanted.side;
  const places = [...placesIn(file)];
  const end = places.find(fits) ?? unresolved('line');
  const { start_line: line, start_side: side = end.side } = wanted;
  if (line === undefined) return { ...end, commit };
  // A range runs forwards, within one hunk.
  const start = places.find((place) => place.line === line && place.side === side);
  if (!start || start.position >= end.position || !end.hunk.startsWith(start.hunk)) unresolved('start_line');
  return { ...end, commit, start: { line, side } };
}

export function startReview(call: Call, commit: string, body: string): Review {
  const thread = call.pullThread;
  const review: Review = { ...writing(call.actor, body), kind: 'review', thread, state: 'PENDING', commit };
  call.repository.reviews.push(review);
  return review;
}

export function addInlineComment(review: Review, body: string, place: CommitPlace, inReplyTo?: number) {
  const { thread, author } = review;
  const comment: InlineComment = {
    ...writing(author, body),
    kind: 'inline',
    thread,
    review,
    place,
    inReplyTo,
  };
  thread.repository.inlineComments.push(comment);
  return comment;
}

/** A comment outside any review gets an empty review to itself. */
function commentAlone(call: Call, commit: string, body: string, place: CommitPlace, inReplyTo?: number) {
  call.requireUnlocked(call.pullThread);
  const review = Object.assign(startReview(call, commit, ''), { state: 'COMMENTED', submittedAt: stamp() });
  const comment = addInlineComment(review, body, place, inReplyTo);
  publish(comment);
  return created(inlineCommentJson(comment));
}

function reply(call: Call, id: number, body: string) {
  const thread = call.pullThread;
  const parent = found(visibleInlineComments(call).find((one) => one.id === id && one.thread === thread));
  return commentAlone(call, thread.pull.head.sha, body, parent.place, parent.inReplyTo ?? parent.id);
}

export const inlineCommentRoutes: Routes = {
  'GET /repos/{owner}/{repo}/pulls/comments': (call) =>
    commentPage(call, visibleInlineComments(call), inlineCommentJson),

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments': (call) => {
    const { pullThread } = call;
    const comments = visibleInlineComments(call).filter(({ thread }) => thread === pullThread);
    return commentPage(call, comments, inlineCommentJson);
  },

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments': (call) => {
    const resource = 'PullRequestReviewComment';
    const { body, in_reply_to } = call.input(
      resource,
      commentInput.extend({ in_reply_to: z.int().optional() }),
    );
    if (in_reply_to !== undefined) return reply(call, in_reply_to, body);
    const input = call.input(resource, placedComment.extend({ commit_id: z.string() }));
    const commit = call.commit(input.commit_id);
    return commentAlone(call, commit, body, placeOf(call, commit, input));
  },

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies': (call) =>
    reply(call, Number(call.params.comment_id), call.input('PullRequestReviewComment', commentInput).body),

  'GET /repos/{owner}/{repo}/pulls/comments/{comment_id}': (call) =>
    ok(inlineCommentJson(inlineCommentOf(call))),

  'PATCH /repos/{owner}/{repo}/pulls/comments/{comment_id}': (call) => {
    const comment = inlineCommentOf(call);
    call.require('write', comment.author);
    editBody(comment, call.actor, call.input('PullRequestReviewComment', commentInput).body);
    return ok(inlineCommentJson(comment));
  },

  'DELETE /repos/{owner}/{repo}/pulls/comments/{comment_id}': (call) => {
    const comment = inlineCommentOf(call);
    call.require('write', comment.author);
    call.repository.inlineComments = call.repository.inlineComments.filter((other) => other !== comment);
    call.world.events.post(comment, 'deleted', call.actor);
    return noContent;
  },
};
