import ms from 'ms';
import type { PollRequest } from '../source.ts';
import { type ChatAdapter, gather, type ListedChat } from './adapter.ts';
import { isRefusal, nothingIfGone } from './chat-error.ts';
import { type ChatCursor, chatIn, type ChatState } from './cursor.ts';
import type { ChatPoll, Findings } from './findings.ts';
import { chatPlace, chatThreadId } from './message.ts';

const thoroughEvery = ms('1d');
const threadsKept = ms('14d');
/** How long leaving a chat stays a problem when nothing depends on that chat. */
const leavingShown = ms('1d');

/** Learns which chats the bot is in, and marks the chats to read. Without a cursor, it makes the first. */
export async function beginSweep(
  adapter: ChatAdapter,
  request: PollRequest,
  last: ChatCursor | undefined,
  afterGap: boolean,
): Promise<ChatCursor> {
  const listed = await adapter.listChats(request.signal).catch((error: unknown) => {
    if (isRefusal(error)) return error.message;
    throw error;
  });
  const now = adapter.now();
  const cursor = last ?? { start: now, swept: now, chats: {}, threads: {} };
  const needed = neededChats(adapter, request);
  cursor.trouble = typeof listed === 'string' ? listed : undefined;
  for (const id of adapter.readAll) chatIn(cursor, id, false);
  const known = new Set(Object.keys(cursor.chats));
  if (typeof listed === 'object') noteChats(cursor, listed, now);

  for (const [id, { active }] of Object.entries(cursor.threads)) {
    const searched = cursor.chats[chatPlace(id).chat]?.searched ?? now;
    if (active < searched - threadsKept && !request.watched.includes(id)) delete cursor.threads[id];
  }
  const lively = new Set(Object.keys(cursor.threads).map((id) => chatPlace(id).chat));
  for (const [id, chat] of Object.entries(cursor.chats)) {
    if (chat.left !== undefined) {
      chat.due = undefined;
      if (!needed.has(id) && chat.left < now - leavingShown) delete cursor.chats[id];
    } else if (afterGap || chat.searched < now - thoroughEvery) chat.due = 'thorough';
    else if (last && (!chat.direct || lively.has(id) || !known.has(id) || chat.trouble)) chat.due ??= 'quick';
  }
  cursor.swept = now;
  return cursor;
}

function noteChats(cursor: ChatCursor, listed: readonly ListedChat[], now: number): void {
  for (const { id, name, direct } of listed) chatIn(cursor, id, direct).name = name;
  const present = new Set(listed.map(({ id }) => id));
  for (const [id, chat] of Object.entries(cursor.chats)) {
    chat.left = chat.direct || present.has(id) ? undefined : (chat.left ?? now);
  }
}

function neededChats(adapter: ChatAdapter, { watched }: PollRequest): Set<string> {
  return new Set([...adapter.readAll, ...watched.map((thread) => chatPlace(thread).chat)]);
}

export function chatTroubles(adapter: ChatAdapter, cursor: ChatCursor): string[] {
  const ofChats = Object.entries(cursor.chats).map(([id, { name, left, trouble }]) => {
    if (left === undefined) return trouble;
    const otherwise = adapter.readAll.includes(id) ? `, or take the chat off ${adapter.name}.readAll` : '';
    const chat = name ? `${JSON.stringify(name)} (${id})` : id;
    return `The bot is not in the ${adapter.chatWord} ${chat}, so it neither hears nor answers there. Add it${otherwise}.`;
  });
  return [cursor.trouble, ...ofChats].filter((trouble) => trouble !== undefined);
}

/** A message can show up in history later than its time says. */
const overlap = ms('2m');

/** Reads what a chat's events may not have told: its history, and that of the topics that matter. */
export async function sweepChat(
  context: ChatPoll,
  findings: Findings,
  id: string,
  chat: ChatState,
): Promise<void> {
  const { adapter, cursor, history, request } = context;
  const thorough = chat.due === 'thorough';
  const since = Math.max(cursor.start, (thorough ? chat.searched : chat.read) - overlap);

  const topics = new Set<string>();
  // The threads whose root has shown whether there are replies to read.
  const seen = new Set<string>();
  const inChat = (await gather(history.chat(id, thorough ? since - adapter.topicAge : since))).reverse();
  for (const message of inChat) {
    const { topic, lastReplyAt = Infinity } = message;
    if (message.at >= since || message.recalled) findings.add(message);
    if (topic && lastReplyAt >= since) topics.add(topic);
    if (message.id === message.root && (topic ?? !adapter.topicAt))
      seen.add(chatThreadId(adapter.name, message));
  }

  const followed = new Set([...request.watched, ...(thorough ? Object.keys(cursor.threads) : [])]);
  for (const thread of followed) {
    const place = chatPlace(thread);
    if (place.chat !== id || seen.has(thread)) continue;
    const topic =
      adapter.topicAt?.(place) ??
      (await findThreadTopic(context, findings, thread, thorough).catch(nothingIfGone));
    if (topic) topics.add(topic);
  }
  for (const topic of topics) {
    const replies = (await gather(history.topic(topic, since)).catch(nothingIfGone)) ?? [];
    for (const message of replies.reverse()) findings.add(message);
  }

  chat.read = cursor.swept;
  if (thorough) chat.searched = cursor.swept;
}

/** A thorough sweep reads the root in any case, to learn of a recall that no event told. */
async function findThreadTopic(
  { cursor, history }: ChatPoll,
  findings: Findings,
  thread: string,
  thorough: boolean,
): Promise<string | undefined> {
  const lately = cursor.threads[thread];
  if (lately?.topic && !thorough) return lately.topic;
  const place = chatPlace(thread);
  const root = await history.message(place, place.root);
  if (root === 'recalled' || (root !== 'malformed' && root.recalled)) findings.rootRecalled(place);
  if (typeof root === 'string') return lately?.topic;
  if (lately) lately.topic = root.topic;
  return root.topic;
}
