import ms from 'ms';
import { z } from 'zod';
import type { PollRequest } from '../../source.ts';
import type { Api } from '../api.ts';
import { FeishuError, isRefusal } from '../feishu-error.ts';
import { gather } from '../history.ts';
import { parseThreadId, threadIdOf } from '../references.ts';
import { chatIn, type ChatState, type FeishuCursor } from './cursor.ts';
import type { FeishuPoll, Findings } from './findings.ts';

const group = z.object({ chat_id: z.string().regex(/^oc_\w+$/), name: z.string().catch('') });
const thoroughEvery = ms('1d');
const threadsKept = ms('14d');
/** How long leaving a chat stays a problem when nothing depends on that chat. */
const leavingShown = ms('1d');

/** Learns which groups the bot is in, and marks the chats to read. Without a cursor, it makes the first. */
export async function beginSweep(
  api: Api,
  request: PollRequest,
  last: FeishuCursor | undefined,
  afterGap: boolean,
): Promise<FeishuCursor> {
  const call = { doing: "list the bot's chats", path: 'im/v1/chats', query: { page_size: 100 } };
  const listed = await gather(api.list({ ...call, signal: request.signal })).catch((error: unknown) => {
    if (isRefusal(error)) return error.message;
    throw error;
  });
  const now = api.answeredAt;
  const cursor = last ?? { start: now, swept: now, chats: {}, threads: {} };
  const needed = neededChats(api, request);
  cursor.trouble = typeof listed === 'string' ? listed : undefined;
  for (const id of api.options.readAll) chatIn(cursor, id, false);
  if (typeof listed !== 'string') noteGroups(cursor, listed, now);

  for (const [id, { active }] of Object.entries(cursor.threads)) {
    const searched = cursor.chats[parseThreadId(id).chat]?.searched ?? now;
    if (active < searched - threadsKept && !request.watched.includes(id)) delete cursor.threads[id];
  }
  const lively = new Set(Object.keys(cursor.threads).map((id) => parseThreadId(id).chat));
  for (const [id, chat] of Object.entries(cursor.chats)) {
    if (chat.left !== undefined) {
      chat.due = undefined;
      if (!needed.has(id) && chat.left < now - leavingShown) delete cursor.chats[id];
    } else if (afterGap || chat.searched < now - thoroughEvery) chat.due = 'thorough';
    else if (last && (!chat.direct || lively.has(id) || chat.trouble)) chat.due ??= 'quick';
  }
  cursor.swept = now;
  return cursor;
}

function noteGroups(cursor: FeishuCursor, listed: readonly unknown[], now: number): void {
  const groups = listed.flatMap((one) => group.safeParse(one).data ?? []);
  for (const { chat_id: id, name } of groups) chatIn(cursor, id, false).name = name;
  const present = new Set(groups.map(({ chat_id: id }) => id));
  for (const [id, chat] of Object.entries(cursor.chats)) {
    chat.left = chat.direct || present.has(id) ? undefined : (chat.left ?? now);
  }
}

function neededChats(api: Api, { watched }: PollRequest): Set<string> {
  return new Set([...api.options.readAll, ...watched.map((thread) => parseThreadId(thread).chat)]);
}

export function chatTroubles(api: Api, cursor: FeishuCursor): string[] {
  const ofChats = Object.entries(cursor.chats).map(([id, { name, left, trouble }]) => {
    if (left === undefined) return trouble;
    const otherwise = api.options.readAll.includes(id) ? ', or take the chat off feishu.readAll' : '';
    const chat = name ? `${JSON.stringify(name)} (${id})` : id;
    return `The bot is not in the Feishu chat ${chat}, so it neither hears nor answers there. Add it${otherwise}.`;
  });
  return [cursor.trouble, ...ofChats].filter((trouble) => trouble !== undefined);
}

/** A message can show up in history later than its time says. */
const overlap = ms('2m');
/** A chat's history leaves out the replies in topics, so a thorough sweep opens the topics this young. */
const topicAge = ms('3d');

/** Reads what a chat's events may not have told: its history, and that of the topics that matter. */
export async function sweepChat(
  context: FeishuPoll,
  findings: Findings,
  id: string,
  chat: ChatState,
): Promise<void> {
  const { cursor, history, request } = context;
  const thorough = chat.due === 'thorough';
  const since = Math.max(cursor.start, (thorough ? chat.searched : chat.read) - overlap);

  const topics = new Set<string>();
  const inChat = (await gather(history.chat(id, thorough ? since - topicAge : since))).reverse();
  for (const message of inChat) {
    if (message.at >= since || message.recalled) findings.add(message);
    if (message.topic) topics.add(message.topic);
  }

  const seen = new Set(inChat.filter((message) => message.id === message.root).map(threadIdOf));
  const followed = new Set([...request.watched, ...(thorough ? Object.keys(cursor.threads) : [])]);
  for (const thread of followed) {
    if (parseThreadId(thread).chat !== id || seen.has(thread)) continue;
    const topic = await topicOf(context, findings, thread, thorough).catch(nothingIfGone);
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
async function topicOf(
  { cursor, history }: FeishuPoll,
  findings: Findings,
  thread: string,
  thorough: boolean,
): Promise<string | undefined> {
  const lately = cursor.threads[thread];
  if (lately?.topic && !thorough) return lately.topic;
  const place = parseThreadId(thread);
  const root = await history.message(place.root);
  if (root === 'recalled' || (root !== 'malformed' && root.recalled)) findings.rootRecalled(place);
  if (typeof root === 'string') return lately?.topic;
  if (lately) lately.topic = root.topic;
  return root.topic;
}

function nothingIfGone(error: unknown): undefined {
  if (error instanceof FeishuError && error.fault.kind === 'gone') return undefined;
  throw error;
}
