import { z } from 'zod';
import { ok, type Answer } from '../http/answer.ts';
import type { Call } from '../http/call.ts';
import { nodeId } from '../json/accounts.ts';
import { nodeIdOf } from '../json/issues.ts';
import type { Account, Post, Thread } from '../state/records.ts';
import { queryRepositories } from './graphql-repositories.ts';
import { changeQueue } from './merge-queue.ts';
import { listReviewThreads, resolveReviewThread } from './review-threads.ts';

const TYPES = { comment: 'IssueComment', review: 'PullRequestReview', inline: 'PullRequestReviewComment' };

const request = z.object({
  query: z.string(),
  variables: z
    .object({ ids: z.array(z.string()), id: z.string(), head: z.string() })
    .partial()
    .loose()
    .nullish(),
});

/** GraphQL spells a bot's login without `[bot]`. */
function editorJson({ type, login, id, deleted }: Account) {
  return deleted ? null : { __typename: type, login: login.replace(/\[bot\]$/, ''), databaseId: id };
}

function nodeJson(item: Thread | Post) {
  const threadType = 'pull' in item ? 'PullRequest' : 'Issue';
  const versions = (item.versions ?? []).map(({ editor, at, body }) => ({
    editedAt: at,
    editor: editorJson(editor),
    diff: body,
  }));
  return {
    __typename: 'thread' in item ? TYPES[item.kind] : threadType,
    id: nodeIdOf(item),
    lastEditedAt: versions[0]?.editedAt ?? null,
    editor: versions[0]?.editor ?? null,
    userContentEdits: { nodes: versions },
  };
}

/** Whatever fields it selects, answers `nodes(ids: $ids)` with edits and changes of base, and the merge queue's mutations. */
export function graphql(call: Call): Answer {
  const { query, variables } = call.input('Query', request);
  const mutation = /\b(en|de)queuePullRequest\b/.exec(query)?.[0];
  if (mutation) return changeQueue(call, mutation, variables?.id, variables?.head);
  if (/\bresolveReviewThread\b/.test(query)) return resolveReviewThread(call, variables ?? {});
  if (/\breviewThreads\b/.test(query)) return listReviewThreads(call, query, variables ?? {});
  const ids = variables?.ids;
  if (/\bon Repository\b/.test(query) && (ids?.length ?? 0) <= 100)
    return queryRepositories(call, { query, variables });
  if (!ids || !/\bnodes\s*\(\s*ids:\s*\$ids\s*\)/.test(query)) {
    return ok({ errors: [{ message: 'The stand-in answers only nodes(ids: $ids).' }] });
  }
  if (ids.length > 100) {
    return ok({
      errors: [{ type: 'ARGUMENT_LIMIT', message: 'You may not provide more than 100 node ids.' }],
    });
  }
  const items = call.visibleRepositories.flatMap(({ threads, comments, reviews, inlineComments }) => [
    ...threads.filter((thread) => !thread.gone),
    ...comments,
    ...reviews,
    ...inlineComments,
  ]);
  const byId = new Map(items.map((item) => [nodeIdOf(item), item]));
  const events = call.visibleRepositories.flatMap((repository) => repository.events);
  const nodes = ids.map((id) => {
    const item = byId.get(id);
    return item ? nodeJson(item) : (events.find((event) => nodeId('E', event.id) === id)?.bases ?? null);
  });
  const errors = ids.flatMap((id, index) => {
    const message = `Could not resolve to a node with the global id of '${id}'`;
    return nodes[index] ? [] : [{ type: 'NOT_FOUND', path: ['nodes', index], message }];
  });
  return ok({ data: { nodes }, ...(errors.length > 0 && { errors }) });
}
