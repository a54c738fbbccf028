import ms from 'ms';
import { z } from 'zod';
import type { PollRequest } from '../../source.ts';
import type { Api } from '../api.ts';
import { isRefusal } from '../feishu-error.ts';
import { gather } from '../history.ts';
import { placeOf } from '../references.ts';
import { chatIn, type FeishuCursor } from './cursor.ts';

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
    const searched = cursor.chats[placeOf(id).chat]?.searched ?? now;
    if (active < searched - threadsKept && !request.watched.includes(id)) delete cursor.threads[id];
  }
  const lively = new Set(Object.keys(cursor.threads).map((id) => placeOf(id).chat));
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
  return new Set([...api.options.readAll, ...watched.map((thread) => placeOf(thread).chat)]);
}

export function troublesOf(api: Api, cursor: FeishuCursor): string[] {
  const ofChats = Object.entries(cursor.chats).map(([id, { name, left, trouble }]) => {
    if (left === undefined) return trouble;
    const otherwise = api.options.readAll.includes(id) ? ', or take the chat off feishu.readAll' : '';
    const chat = name ? `${JSON.stringify(name)} (${id})` : id;
    return `The bot is not in the Feishu chat ${chat}, so it neither hears nor answers there. Add it${otherwise}.`;
  });
  return [cursor.trouble, ...ofChats].filter((trouble) => trouble !== undefined);
}
