import type { Account, Comment, Label, Post, Reaction, Thread, ThreadEvent } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { nodeId, urlFields, userJson, userOrGhostJson } from './accounts.ts';

export const REACTIONS = ['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes'] as const;

const ANCHORS = { comment: 'issuecomment-', review: 'pullrequestreview-', inline: 'discussion_r' };
const NODE_PREFIXES = { comment: 'IC', review: 'PRR', inline: 'PRRC' };

export const issueUrl = (thread: Thread) => `${thread.repository.apiUrl}/issues/${thread.number}`;
export const pullUrl = (thread: Thread) => `${thread.repository.apiUrl}/pulls/${thread.number}`;

export function webUrl(item: Thread | Post): string {
  if ('thread' in item) return `${webUrl(item.thread)}#${ANCHORS[item.kind]}${item.id}`;
  return `${item.repository.webUrl}/${item.pull ? 'pull' : 'issues'}/${item.number}`;
}

export function nodeIdOf(item: Thread | Post) {
  return nodeId('thread' in item ? NODE_PREFIXES[item.kind] : item.pull ? 'PR' : 'I', item.id);
}

/** The fields common to all that people write. */
export function writingJson(item: Thread | Post) {
  const { repository } = 'thread' in item ? item.thread : item;
  // Writers show as CONTRIBUTOR, as private members of an organisation do: the field is no permission.
  const association = repository.allows(item.author, 'write') ? 'CONTRIBUTOR' : 'NONE';
  return {
    id: item.id,
    node_id: nodeIdOf(item),
    html_url: webUrl(item),
    user: userJson(repository.world, item.author),
    body: item.body,
    author_association: repository.allows(item.author, 'admin') ? 'MEMBER' : association,
  };
}

export function reactionCountsJson(url: string, reactions: Reaction[]) {
  const count = (content: string) => reactions.filter((reaction) => reaction.content === content).length;
  const counts = Object.fromEntries(REACTIONS.map((content) => [content, count(content)]));
  return { url: `${url}/reactions`, total_count: reactions.length, ...counts };
}

export function labelJson({ apiUrl }: Repository, { id, name }: Label) {
  return {
    ...{ id, name, node_id: nodeId('LA', id), url: `${apiUrl}/labels/${encodeURIComponent(name)}` },
    ...{ color: 'ededed', description: '', default: false, archived_at: null, archived_by: null },
  };
}

/** The fields common to an issue and a pull request. */
export function threadJson(thread: Thread) {
  const { repository } = thread;
  const assignees = thread.assignees.map((account) => userOrGhostJson(repository.world, account));
  return {
    ...writingJson(thread),
    number: thread.number,
    title: thread.title,
    state: thread.closed ? 'closed' : 'open',
    locked: thread.lock !== undefined,
    active_lock_reason: thread.lock?.reason ?? null,
    labels: thread.labels.map((label) => labelJson(repository, label)),
    assignee: assignees[0] ?? null,
    assignees,
    milestone: null,
    comments_url: `${issueUrl(thread)}/comments`,
    created_at: thread.createdAt,
    updated_at: thread.updatedAt,
    closed_at: thread.closed?.at ?? null,
  };
}

export const commentsOn = (thread: Thread) =>
  thread.repository.comments.filter((comment) => comment.thread === thread);

export const mergedAt = ({ pull, closed }: Thread) => (pull?.merge && closed?.at) ?? null;

export function issueJson(thread: Thread) {
  const [url, page] = [issueUrl(thread), webUrl(thread)];
  return {
    ...threadJson(thread),
    url,
    repository_url: thread.repository.apiUrl,
    ...urlFields(url, 'labels events timeline'),
    comments: commentsOn(thread).length,
    state_reason: thread.pull ? null : (thread.closed?.reason ?? null),
    closed_by: userJson(thread.repository.world, thread.closed?.by),
    reactions: reactionCountsJson(url, thread.reactions),
    draft: thread.pull?.draft,
    pull_request: thread.pull && {
      ...{ url: pullUrl(thread), html_url: page, diff_url: `${page}.diff`, patch_url: `${page}.patch` },
      merged_at: mergedAt(thread),
    },
  };
}

export function commentJson(comment: Comment) {
  const url = `${comment.thread.repository.apiUrl}/issues/comments/${comment.id}`;
  return {
    ...writingJson(comment),
    url,
    issue_url: issueUrl(comment.thread),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
    reactions: reactionCountsJson(url, comment.reactions),
  };
}

export function eventJson({ id, thread, event, actor, createdAt, details, source }: ThreadEvent) {
  const { world, apiUrl } = thread.repository;
  const common = { event, actor: userOrGhostJson(world, actor), created_at: createdAt };
  if (source)
    return { ...common, updated_at: createdAt, source: { type: 'issue', issue: issueJson(source) } };
  const assignee = details.assignee as Account | undefined;
  return {
    ...{ id, node_id: nodeId('E', id), url: `${apiUrl}/issues/events/${id}` },
    ...common,
    ...{ commit_id: null, commit_url: null, performed_via_github_app: null },
    ...details,
    ...(assignee && { assignee: userOrGhostJson(world, assignee), assigner: common.actor }),
  };
}
