import { z } from 'zod';
import { samePerson } from '../../domain/person.ts';
import type { Message } from '../../domain/trigger.ts';
import { ForgeError, nothingOn } from '../shared/forge-error.ts';
import { isOwnWithKey, withMarker } from '../shared/marker.ts';
import { spelledOut } from '../shared/review-text.ts';
import { editStatus, type StandingComment } from '../shared/status-comment.ts';
import { onThread } from '../shared/threads.ts';
import type { Outgoing, Permit } from '../source.ts';
import type { StatusEdit, StatusEditResult } from '../status-edit.ts';
import type * as Api from './api-types.ts';
import { understood } from './api.ts';
import type { GiteaClient } from './client.ts';
import type { GiteaConnection } from './connection.ts';
import { giteaText } from './conventions.ts';
import { strictly } from './reader.ts';
import { commentIdAt, listInlines, listReviews, readReviews } from './reviews.ts';

const created = z.object({ id: z.number(), html_url: z.string() });
const standing = z.object({ body: z.string() });
const { safeBody } = giteaText;

export function send({ client, account }: GiteaConnection, reply: Outgoing, permit: Permit): Promise<string> {
  return onThread(client, reply.to.thread, async (number) => {
    const body = withMarker(reply, safeBody(reply.text));
    const review = await asReview(client, number, reply, body);
    if (!review) {
      const answer = await client.inWriteLane(permit, (write) =>
        write('POST', `issues/${number}/comments`, { body }),
      );
      return understood(created, answer, 'receipt for a reply').html_url;
    }

    const path = `pulls/${number}/reviews`;
    // Gitea gathers a review in a draft. What a broken attempt left there would be published with this one.
    const drafts = (await listReviews(client, strictly, number)).filter(
      ({ state, user }) => state === 'PENDING' && samePerson(user, account),
    );
    const answer = await client.inWriteLane(permit, async (write) => {
      for (const { id } of drafts) await write('DELETE', `${path}/${id}`);
      return write('POST', path, review);
    });
    const { id, html_url } = understood(created, answer, 'receipt for a review');
    if (reply.comments) return html_url;
    const [inline] = await listInlines(client, strictly, number, id).catch(() => []);
    if (inline) return inline.html_url;
    throw new ForgeError(`Gitea does not show the reply in ${html_url}`, { kind: 'unclear' });
  });
}

/** Gitea has no call for an inline reply, but shows a review's comment on the same line as one. */
async function asReview(
  client: GiteaClient,
  number: number,
  { comments, commit, to }: Outgoing,
  body: string,
): Promise<Api.CreatePullReviewOptions | undefined> {
  if (comments) {
    // Gitea has neither ranges nor suggestions.
    const placed = comments.map((comment) => ({
      path: comment.path,
      new_position: comment.line,
      body: safeBody(spelledOut(comment)),
    }));
    return { event: 'COMMENT', body, commit_id: commit, comments: placed };
  }
  if (to.anchor === undefined) return undefined;
  const root = (await readReviews(client, strictly, number)).inlines.find(
    ({ id }) => String(id) === to.anchor,
  );
  if (!root?.line) return undefined;
  const position = root.side === 'LEFT' ? { old_position: root.line } : { new_position: root.line };
  return { event: 'COMMENT', comments: [{ path: root.path, ...position, body }] };
}

interface KeyedPost {
  readonly url: string;
  /** Where the API deletes it. */
  readonly path: string;
}

/** The posts with a reply's key, from every place where `send` may have put one. The first is the oldest. */
function postsWithKey({ client, reader, account }: GiteaConnection, reply: Outgoing): Promise<KeyedPost[]> {
  return onThread(client, reply.to.thread, async (number) => {
    const hasKey = isOwnWithKey(account, reply.key);
    const comments = await reader.comments(strictly, number);
    const mayBeReview = reply.comments !== undefined || reply.to.anchor !== undefined;
    const { reviews = [], inlines = [] } = mayBeReview ? await readReviews(client, strictly, number) : {};
    return [
      ...reviews
        .filter(hasKey)
        .map(({ id, html_url }) => ({ url: html_url, path: `pulls/${number}/reviews/${id}` })),
      ...inlines.filter(hasKey).map(({ html_url, pull_request_review_id: review }) => {
        return { url: html_url, path: `pulls/${number}/reviews/${review}` };
      }),
      ...comments
        .filter(hasKey)
        .map(({ id, html_url }) => ({ url: html_url, path: `issues/comments/${id}` })),
    ];
  });
}

export async function find(connection: GiteaConnection, reply: Outgoing): Promise<string | undefined> {
  return (await postsWithKey(connection, reply))[0]?.url;
}

export async function removeCopies(
  connection: GiteaConnection,
  reply: Outgoing,
): Promise<string | undefined> {
  const [first, ...copies] = await postsWithKey(connection, reply);
  for (const { path } of copies)
    await connection.client.inWriteLane(undefined, (write) => write('DELETE', path)).catch(nothingOn(404));
  return first?.url;
}

export async function edit(client: GiteaClient, url: string, reply: Outgoing): Promise<boolean> {
  const id = commentIdAt(url);
  if (!id) return false;
  const body = withMarker(reply, safeBody(reply.text));
  const editing = client.inWriteLane(undefined, (write) => write('PATCH', `issues/comments/${id}`, { body }));
  return (await editing.catch(nothingOn(404))) !== undefined;
}

export function showStatus(client: GiteaClient, status: StatusEdit): Promise<StatusEditResult> {
  const { to } = status.reply;
  const id = commentIdAt(status.url);
  const path = `issues/comments/${id}`;
  async function read(number: number): Promise<StandingComment | undefined> {
    // Gitea edits an inline comment at that path, but shows it only with its review.
    const { inlines = [] } = to.anchor === undefined ? {} : await readReviews(client, strictly, number);
    const { body } = inlines.find((inline) => inline.id === id) ?? (await client.get(standing, path));
    return { path, body };
  }
  const number = client.ids.numberOf(to.thread);
  return editStatus(client, safeBody, async () => (id && number ? read(number) : undefined), status);
}

export async function react(client: GiteaClient, message: Message): Promise<void> {
  await onThread(client, message.thread, async (number) => {
    const id = commentIdAt(message.url);
    const path = `issues/${id ? `comments/${id}` : number}/reactions`;
    // A message that is deleted needs no sign that it was seen.
    await client
      .inWriteLane(undefined, (write) => write('POST', path, { content: 'eyes' }))
      .catch(nothingOn(404));
  });
}
