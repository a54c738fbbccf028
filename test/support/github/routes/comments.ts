import { z } from 'zod';
import { created, noContent, ok } from '../http/answer.ts';
import { commentText, type Call, type Routes } from '../http/call.ts';
import { commentPage, page, shown, updatedSince } from '../http/lists.ts';
import { commentJson, commentsOn } from '../json/issues.ts';
import { writing, type Comment } from '../state/records.ts';
import { editBody, publish, touch } from '../state/threads.ts';

export const commentInput = z.object({ body: commentText });

export const commentOf = (call: Call) => call.find(call.repository.comments, 'comment_id');

export const commentRoutes: Routes = {
  'GET /repos/{owner}/{repo}/issues/comments': (call) =>
    commentPage(call, call.repository.comments, commentJson),

  'GET /repos/{owner}/{repo}/issues/{issue_number}/comments': (call) =>
    page(call, updatedSince(call, shown(call, commentsOn(call.thread))), commentJson),

  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': (call) => {
    const { thread, repository } = call;
    call.requireUnlocked(thread);
    const { body } = call.input('IssueComment', commentInput);
    const comment: Comment = { ...writing(call.actor, body), kind: 'comment', thread };
    repository.comments.push(comment);
    publish(comment);
    return created(commentJson(comment));
  },

  'GET /repos/{owner}/{repo}/issues/comments/{comment_id}': (call) => ok(commentJson(commentOf(call))),

  'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}': (call) => {
    const comment = commentOf(call);
    call.require('write', comment.author);
    editBody(comment, call.actor, call.input('IssueComment', commentInput).body);
    return ok(commentJson(comment));
  },

  'DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}': (call) => {
    const comment = commentOf(call);
    call.require('write', comment.author);
    call.repository.comments = call.repository.comments.filter((other) => other !== comment);
    touch(comment.thread);
    call.world.events.post(comment, 'deleted', call.actor);
    return noContent;
  },
};
