import { ok, type Answer } from '../http/answer.ts';
import type { Call } from '../http/call.ts';
import { nodeId } from '../json/accounts.ts';
import { nodeIdOf, webUrl } from '../json/issues.ts';
import type { InlineComment } from '../state/records.ts';

type Variables = { id?: string; after?: unknown };

const idOf = (root: InlineComment) => nodeId('PRRT', root.id);

const firstComments = (call: Call) =>
  call.visibleRepositories
    .flatMap(({ inlineComments }) => inlineComments)
    .filter(({ inReplyTo }) => !inReplyTo);

/** A refusal comes with status 200. */
const refusal = (field: string, type: string, message: string) =>
  ok({ data: { [field]: null }, errors: [{ type, path: [field], message }] });

const unknown = (field: string, id?: string) =>
  refusal(field, 'NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);

export function listReviewThreads(call: Call, query: string, { id, after }: Variables): Answer {
  const pull = call.visibleRepositories
    .flatMap(({ threads }) => threads)
    .find((each) => nodeIdOf(each) === id);
  if (!pull) return unknown('node', id);
  const roots = firstComments(call).filter(({ thread }) => thread === pull);
  const start = Number(after ?? 0);
  const end = start + Number(/reviewThreads\(first: (\d+)/.exec(query)?.[1]);
  const nodes = roots.slice(start, end).map((root) => ({
    id: idOf(root),
    isResolved: root.resolvedBy !== undefined,
    comments: { nodes: [{ url: webUrl(root) }] },
  }));
  const pageInfo = { hasNextPage: end < roots.length, endCursor: nodes.length > 0 ? `${end}` : null };
  return ok({ data: { node: { reviewThreads: { pageInfo, nodes } } } });
}

export function resolveReviewThread(call: Call, { id }: Variables): Answer {
  const field = 'resolveReviewThread';
  const root = firstComments(call).find((each) => idOf(each) === id);
  if (!root) return unknown(field, id);
  const { repository } = root.thread;
  if (!repository.allows(call.actor, 'write') || call.incoming.covers?.(repository) === false)
    return refusal(field, 'FORBIDDEN', 'Resource not accessible');
  root.resolvedBy ??= call.actor;
  return ok({ data: { [field]: { thread: { id } } } });
}
