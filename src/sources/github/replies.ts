import { z } from 'zod';
import { type Person, samePerson } from '../../domain/person.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Outgoing, Permit } from '../../intake/source.ts';
import type { Client, Write } from './client.ts';
import { nothingOn, understood } from './github-error.ts';
import { hasKey, safeBody, withKey } from './outgoing-text.ts';
import { personSchema, text, wellFormed } from './payloads.ts';
import { onThread } from './threads.ts';

const created = z.object({ id: z.number(), html_url: z.string() });
const posted = z.object({ html_url: z.string(), user: personSchema, body: text });

export function send(client: Client, reply: Outgoing, permit: Permit): Promise<string> {
  return onThread(client, reply.to.thread, async (number) => {
    const answer = await client.writing(permit, (write) => post(write, number, reply));
    return understood(created, answer, 'receipt for a reply').html_url;
  });
}

/** Each form falls back to a plainer one, but only after a refusal that clearly stored nothing. */
async function post(write: Write, number: number, reply: Outgoing): Promise<unknown> {
  const body = withKey(reply.key, safeBody(reply.text));
  const attempt = (path: string, content: object): Promise<unknown> =>
    write('POST', path, content).catch(nothingOn(404, 422));
  const comment = (content: string): Promise<unknown> =>
    write('POST', `issues/${number}/comments`, { body: content });

  if (reply.comments) {
    const reviews = `pulls/${number}/reviews`;
    const comments = reply.comments.map(({ path, line, text }) => ({
      path,
      line,
      side: 'RIGHT',
      body: safeBody(text),
    }));
    const inline = await attempt(reviews, { event: 'COMMENT', body, comments });
    if (inline !== undefined) return inline;
    const folded = withKey(reply.key, safeBody(withCommentsInBody(reply)));
    return (await attempt(reviews, { event: 'COMMENT', body: folded })) ?? comment(folded);
  }
  if (reply.to.anchor === undefined) return comment(body);
  // GitHub's description does not open the `/replies` route to Apps.
  const inThread = { body, in_reply_to: Number(reply.to.anchor) };
  return (await attempt(`pulls/${number}/comments`, inThread)) ?? comment(body);
}

function withCommentsInBody({ text, comments = [] }: Outgoing): string {
  const notes = comments.map(
    ({ path, line, text }) => `\`${path.replace(/[`\r\n]/g, ' ')}:${line}\`\n\n${safeBody(text)}`,
  );
  return [safeBody(text), ...notes].join('\n\n');
}

/** Looks in every place where `send` may have put the reply. */
export function find(client: Client, account: Person, reply: Outgoing): Promise<string | undefined> {
  return onThread(client, reply.to.thread, async (number) => {
    const search = async (path: string): Promise<string | undefined> => {
      const posts = wellFormed(posted, await client.list(path, { fresh: true }));
      return posts.find(({ user, body }) => samePerson(user, account) && hasKey(body, reply.key))?.html_url;
    };
    const inConversation = await search(`issues/${number}/comments`);
    if (inConversation || (!reply.comments && reply.to.anchor === undefined)) return inConversation;
    return search(`pulls/${number}/${reply.comments ? 'reviews' : 'comments'}`);
  });
}

export async function react(client: Client, message: Message): Promise<void> {
  await onThread(client, message.thread, async (number) => {
    const subject = reactionSubject(message, number);
    if (!subject) return;
    // A message that is deleted needs no sign that it was seen.
    await client
      .writing(undefined, (write) => write('POST', `${subject}/reactions`, { content: 'eyes' }))
      .catch(nothingOn(404));
  });
}

function reactionSubject(message: Message, number: number): string | undefined {
  const [, kind, id] = message.id.split(':');
  if (kind === 'comment') return `issues/comments/${id}`;
  if (kind === 'inline') return `pulls/comments/${id}`;
  if (kind !== 'review') return `issues/${number}`;
  const first = message.review?.comments[0];
  return first && `pulls/comments/${first.id.slice(1)}`;
}
