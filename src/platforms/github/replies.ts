import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { ReviewComment } from '../../domain/receipt.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Message } from '../../domain/trigger.ts';
import { nothingOn, wellFormed } from '../shared/forge-error.ts';
import { text } from '../shared/items.ts';
import { isOwnWithKey, withMarker } from '../shared/marker.ts';
import { commentedLines, spelledOut, withSuggestionBlock } from '../shared/review-text.ts';
import { editStatus, type StandingComment } from '../shared/status-comment.ts';
import { onThread } from '../shared/threads.ts';
import type { Write } from '../shared/write-lane.ts';
import type { Outgoing, Permit } from '../source.ts';
import type { StatusEdit, StatusEditResult } from '../status-edit.ts';
import type { Client } from './client.ts';
import { understood } from './github-error.ts';
import { personSchema } from './payloads.ts';
import { githubText } from './text.ts';

const created = z.object({ id: z.number(), html_url: z.string() });
const posted = z.object({ id: z.number(), html_url: z.string(), user: personSchema, body: text });

export function send(client: Client, reply: Outgoing, permit: Permit): Promise<string> {
  return onThread(client, reply.to.thread, async (number) => {
    const answer = await client.inWriteLane(permit, (write) => post(write, number, reply));
    return understood(created, answer, 'receipt for a reply').html_url;
  });
}

/** Each form falls back to a plainer one, but only after a refusal that clearly stored nothing. */
async function post(write: Write, number: number, reply: Outgoing): Promise<unknown> {
  const body = withMarker(reply, githubText.safeBody(reply.text));
  const attempt = (path: string, content: object): Promise<unknown> =>
    write('POST', path, content).catch(nothingOn(404, 422));
  const comment = (content: string): Promise<unknown> =>
    write('POST', `issues/${number}/comments`, { body: content });

  if (reply.comments) {
    const reviews = `pulls/${number}/reviews`;
    const comments = reply.comments.map((comment) => ({
      path: comment.path,
      line: comment.line,
      side: 'RIGHT',
      ...(comment.startLine !== undefined && { start_line: comment.startLine, start_side: 'RIGHT' }),
      body: withSuggestionBlock(comment, githubText.safeBody),
    }));
    const inline = await attempt(reviews, { event: 'COMMENT', body, comments, commit_id: reply.commit });
    if (inline !== undefined) return inline;
    // The pull request has changed since the comments were held against its diff.
    const folded = withMarker(reply, githubText.safeBody(withCommentsInBody(reply)));
    return (await attempt(reviews, { event: 'COMMENT', body: folded })) ?? comment(folded);
  }
  if (reply.to.anchor === undefined) return comment(body);
  // GitHub's description does not open the `/replies` route to Apps.
  const inThread = { body, in_reply_to: Number(reply.to.anchor) };
  return (await attempt(`pulls/${number}/comments`, inThread)) ?? comment(body);
}

function withCommentsInBody({ text, comments = [] }: Outgoing): string {
  const notes = comments.map(
    (comment) =>
      `\`${comment.path.replace(/[`\r\n]/g, ' ')}:${commentedLines(comment)}\`\n\n${githubText.safeBody(spelledOut(comment))}`,
  );
  return [githubText.safeBody(text), ...notes].join('\n\n');
}

export async function find(client: Client, account: Person, reply: Outgoing): Promise<string | undefined> {
  return (await postsWithKey(client, account, reply))[0];
}

/** The URLs of the posts with a reply's key, from every place where `send` may have put one. The first is the oldest. */
function postsWithKey(client: Client, account: Person, reply: Outgoing): Promise<string[]> {
  return onThread(client, reply.to.thread, async (number) => {
    const search = async (path: string): Promise<string[]> =>
      wellFormed(posted, await client.list(path, { fresh: true }))
        .filter(isOwnWithKey(account, reply.key))
        .sort((a, b) => a.id - b.id)
        .map((post) => post.html_url);
    const inConversation = await search(`issues/${number}/comments`);
    if (!reply.comments && reply.to.anchor === undefined) return inConversation;
    return [
      ...(await search(`pulls/${number}/${reply.comments ? 'reviews' : 'comments'}`)),
      ...inConversation,
    ];
  });
}

/** A post's path in the API, which outlasts a renaming of the repository. */
function apiPath(url: string): string | undefined {
  const [, number, kind, id] = /(\d+)#(issuecomment-|discussion_r|pullrequestreview-)(\d+)$/.exec(url) ?? [];
  if (kind === 'issuecomment-') return `issues/comments/${id}`;
  return kind && (kind === 'discussion_r' ? `pulls/comments/${id}` : `pulls/${number}/reviews/${id}`);
}

export async function edit(client: Client, url: string, reply: Outgoing): Promise<boolean> {
  const path = apiPath(url);
  if (!path) return false;
  const body = withMarker(reply, githubText.safeBody(reply.text));
  const editing = client.inWriteLane(undefined, (write) => write('PATCH', path, { body }));
  return (await editing.catch(nothingOn(404, 410))) !== undefined;
}

export function showStatus(client: Client, status: StatusEdit): Promise<StatusEditResult> {
  const path = apiPath(status.url);
  const read = async (): Promise<StandingComment | undefined> =>
    path ? { path, body: (await client.get(posted, path, { fresh: true })).body } : undefined;
  return editStatus(client, githubText.safeBody, read, status);
}

export async function removeCopies(
  client: Client,
  account: Person,
  reply: Outgoing,
): Promise<string | undefined> {
  const [first, ...copies] = await postsWithKey(client, account, reply);
  for (const path of copies.flatMap((url) => apiPath(url) ?? [])) {
    await client
      .inWriteLane(undefined, async (write) => {
        if (!path.includes('/reviews/')) return write('DELETE', path);
        // GitHub deletes no review that was submitted, only its comments.
        for (const { id } of wellFormed(created, await client.list(`${path}/comments`, { fresh: true })))
          await write('DELETE', `pulls/comments/${id}`);
        return write('PUT', path, { body: `This review was posted twice. See ${first ?? ''}` });
      })
      .catch(nothingOn(404));
  }
  return first;
}

export async function react(client: Client, message: Message): Promise<void> {
  await onThread(client, message.thread, async (number) => {
    const subject = reactionSubject(client, message, number);
    if (!subject) return;
    // A message that is deleted needs no sign that it was seen.
    await client
      .inWriteLane(undefined, (write) => write('POST', `${subject}/reactions`, { content: 'eyes' }))
      .catch(nothingOn(404));
  });
}

function reactionSubject(client: Client, message: Message, number: number): string | undefined {
  const [kind, id] = client.ids.nameIn(message.id).split(':');
  if (kind === 'comment') return `issues/comments/${id}`;
  if (kind === 'inline') return `pulls/comments/${id}`;
  if (kind !== 'review') return `issues/${number}`;
  const first = message.review?.comments[0];
  return first && `pulls/comments/${first.id.slice(1)}`;
}

// GitHub refuses a whole review if one of its comments is on a line that the diff does not show.

const changedFile = z.object({ filename: z.string(), patch: z.string().optional() });
/** GitHub lists no more files than this. */
const mostFiles = 3000;
const rangesNamed = 20;

export async function misplaced(
  client: Client,
  thread: ThreadId,
  comments: readonly ReviewComment[],
): Promise<string[]> {
  if (comments.length === 0) return [];
  const listed = await onThread(client, thread, (number) => client.list(`pulls/${number}/files`)).catch(
    nothingOn(403, 404),
  );
  if (!listed) return [];
  const files = wellFormed(changedFile, listed);
  const byPath = new Map(files.map((file) => [file.filename, file]));
  return comments.flatMap((comment) => {
    const { path, line, startLine = line } = comment;
    const file = byPath.get(path);
    if (!file)
      return files.length >= mostFiles ? [] : [`${path}: the pull request does not change this file.`];
    const ranges = shownLines(file.patch ?? '');
    if (ranges.some(([first, last]) => first <= startLine && line <= last)) return [];
    if (ranges.length === 0) return [`${path}: the diff shows no line of this file as it is now.`];
    const named = ranges.slice(0, rangesNamed).map(([first, last]) => `${first}-${last}`);
    const where = startLine === line ? 'outside' : 'not within one hunk of';
    return [
      `${path}:${commentedLines(comment)} is ${where} the diff, which shows the lines ${named.join(', ')}.`,
    ];
  });
}

/** The first and last line of each hunk, in the new file. */
function shownLines(patch: string): [number, number][] {
  return [...patch.matchAll(/(?:^|\n)@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/g)]
    .map(([, start, count = '1']): [number, number] => [Number(start), Number(start) + Number(count) - 1])
    .filter(([first, last]) => first <= last);
}
