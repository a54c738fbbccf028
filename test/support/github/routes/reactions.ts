import { z } from 'zod';
import { created, noContent, ok } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { nodeId, userJson } from '../json/accounts.ts';
import { REACTIONS } from '../json/issues.ts';
import { stored, type Post, type Reaction, type Thread } from '../state/records.ts';
import { commentOf } from './comments.ts';
import { inlineCommentOf } from './inline-comments.ts';

function reactionJson({ world }: Call, { id, author, content, createdAt }: Reaction) {
  return { id, node_id: nodeId('REA', id), user: userJson(world, author), content, created_at: createdAt };
}

function reactionsOn(subjectPath: string, subjectOf: (call: Call) => Thread | Post): Routes {
  const path = `/repos/{owner}/{repo}/${subjectPath}/reactions`;
  return {
    [`GET ${path}`]: (call) => {
      const wanted = call.query.content;
      const reactions = subjectOf(call).reactions.filter(({ content }) => !wanted || content === wanted);
      return page(call, reactions, (reaction) => reactionJson(call, reaction));
    },

    [`POST ${path}`]: (call) => {
      const subject = subjectOf(call);
      call.requireUnlocked('thread' in subject ? subject.thread : subject);
      const { content } = call.input('Reaction', z.object({ content: z.enum(REACTIONS) }));
      const known = subject.reactions.find((old) => old.author === call.actor && old.content === content);
      if (known) return ok(reactionJson(call, known));
      const reaction = { ...stored(), author: call.actor, content };
      subject.reactions.push(reaction);
      return created(reactionJson(call, reaction));
    },

    [`DELETE ${path}/{reaction_id}`]: (call) => {
      const subject = subjectOf(call);
      const reaction = call.find(subject.reactions, 'reaction_id');
      call.require('admin', reaction.author);
      subject.reactions = subject.reactions.filter((other) => other !== reaction);
      return noContent;
    },
  };
}

export const reactionRoutes: Routes = {
  ...reactionsOn('issues/{issue_number}', (call) => call.thread),
  ...reactionsOn('issues/comments/{comment_id}', commentOf),
  ...reactionsOn('pulls/comments/{comment_id}', inlineCommentOf),
};
