import { randomUUID } from 'node:crypto';
import { historyJson } from './json.ts';
import { APP_ID, APP_SECRET, BOT, type Message, type World } from './world.ts';

/** A line of the journal. */
export interface SeenRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  token?: string;
  body: Record<string, unknown>;
}

export interface Answer {
  status: number;
  json: unknown;
  headers?: Record<string, string>;
}

export const refusal = (code: number, msg: string, status = 400): Answer => ({
  status,
  json: { code, msg, data: {} },
});
const ok = (fields: object): Answer => ({ status: 200, json: { code: 0, msg: 'success', ...fields } });
const invalid = refusal(230001, 'Your request contains an invalid request parameter');
const notInChat = refusal(230002, 'Bot/User can NOT be out of the chat');
const HOUR = 3_600_000;

function page(items: unknown[], query: SeenRequest['query'], most: number) {
  const [from, size] = [Number(query.page_token ?? 0), Number(query.page_size ?? 20)];
  if (size > most) return invalid;
  const has_more = from + size < items.length;
  const page_token = has_more ? String(from + size) : '';
  return ok({ data: { items: items.slice(from, from + size), has_more, page_token } });
}

function signIn(world: World, { app_id, app_secret }: SeenRequest['body']) {
  if (app_id !== APP_ID || app_secret !== APP_SECRET) return refusal(10014, 'app secret invalid', 200);
  const token = `t-${randomUUID()}`;
  world.tokens.add(token);
  return ok({ tenant_access_token: token, expire: 7200 });
}

function history(world: World, query: SeenRequest['query']) {
  const { container_id: id, container_id_type: type, start_time = 0, sort_type } = query;
  const ofTopic = type === 'thread';
  const messages = world.messages.filter(({ chat, topic, root, at }) =>
    ofTopic ? topic === id : chat.id === id && !(root && topic) && at >= Number(start_time) * 1000,
  );
  const chat = ofTopic ? messages[0]?.chat : world.chats.get(id);
  if (!chat?.hasBot) return notInChat;
  if (sort_type === 'ByCreateTimeDesc') messages.reverse();
  return page(messages.map(historyJson), query, 50);
}

/** An administrator sets the two times. These are the stand-in's. */
function amend(world: World, message: Message, method: string, body: SeenRequest['body']) {
  const age = world.now() - message.at;
  if (message.sender !== APP_ID) return refusal(230071, 'The operator is not the sender of the message');
  if (message.recalled) return refusal(230110, 'Action unavailable as the message has been deleted');
  if (method === 'DELETE') {
    if (age > 24 * HOUR) return refusal(230009, 'The time to recall the message has passed');
    message.recalled = true;
    return ok({ data: {} });
  }
  if (body.msg_type !== 'text' || typeof body.content !== 'string') return invalid;
  if (message.edits === 20) return refusal(230072, 'The message cannot be edited any more often');
  if (age > 24 * HOUR) return refusal(230075, 'The time to edit the message has passed');
  Object.assign(message, { content: body.content, editedAt: world.now(), edits: (message.edits ?? 0) + 1 });
  return ok({ data: historyJson(message) });
}

const sentWith = (world: World, uuid?: string) =>
  uuid && world.messages.find((one) => one.uuid === uuid && one.at > world.now() - HOUR);

function create(world: World, { query, body }: SeenRequest) {
  const { receive_id: id, msg_type: type, content, uuid } = body as Record<string, string>;
  if (query.receive_id_type !== 'chat_id' || typeof content !== 'string') return invalid;
  const chat = world.chats.get(id);
  if (!chat?.hasBot) return notInChat;
  return ok({
    data: historyJson(sentWith(world, uuid) || world.store({ chat, sender: APP_ID, type, content, uuid })),
  });
}

function onMessage(world: World, id: string, action: string, { body }: SeenRequest) {
  const message = world.message(id);
  if (!message) return invalid;
  const { chat } = message;
  if (!chat.hasBot) return notInChat;
  if (action === 'GET') return ok({ data: { items: [historyJson(message)] } });
  if (action === 'PUT' || action === 'DELETE') return amend(world, message, action, body);
  if (action === 'POST/reactions') {
    if (message.recalled) return refusal(231003, 'The message is not found, maybe not exist or deleted');
    message.reactions.add((body.reaction_type as { emoji_type: string }).emoji_type);
    return ok({ data: {} });
  }

  const { msg_type: type, content, uuid } = body as Record<string, string>;
  const inTopic = body.reply_in_thread === true;
  if (action !== 'POST/reply' || typeof content !== 'string' || uuid?.length > 50) return invalid;
  const first = sentWith(world, uuid);
  if (first) return ok({ data: historyJson(first) });
  if (message.recalled) return refusal(230011, 'The message was withdrawn');
  if (inTopic && !chat.topics) return refusal(230071, 'The group does not support reply in thread');
  if (Buffer.byteLength(JSON.stringify(body)) > 150_000) return refusal(230025, 'The content is too long');
  const reply = world.store({ chat, sender: APP_ID, type, content, parent: message, inTopic, uuid });
  return ok({ data: historyJson(reply) });
}

/** The part of the open API that a bot needs. */
export function answer(world: World, request: SeenRequest): Answer {
  const { method, query, token = '' } = request;
  const path = request.path.replace('/open-apis/', '');
  if (path === 'auth/v3/tenant_access_token/internal') return signIn(world, request.body);
  if (!world.tokens.has(token)) return refusal(99991663, 'Invalid access token for authorization');
  if (path === 'bot/v3/info') return ok({ bot: { open_id: BOT.id, app_name: BOT.name } });
  if (path === 'im/v1/messages' && method === 'GET') return history(world, query);
  if (path === 'im/v1/messages') return create(world, request);
  if (path === 'im/v1/chats') {
    const groups = [...world.chats.values()].filter((chat) => chat.hasBot && !chat.direct);
    return page(
      groups.map(({ id, name }) => ({ chat_id: id, name })),
      query,
      100,
    );
  }

  const [, holder, key] = /^im\/v1\/messages\/(\w+)\/resources\/([\w-]+)$/.exec(path) ?? [];
  if (key) {
    const holds = query.type === 'image' && world.message(holder)?.content.includes(`"image_key":"${key}"`);
    return holds ? { status: 200, json: `the bytes of ${key}` } : refusal(234003, 'File not in message');
  }

  const [, chatId] = /^im\/v1\/chats\/(\w+)\/members$/.exec(path) ?? [];
  if (chatId) {
    const chat = world.chats.get(chatId);
    if (!chat?.hasBot) return refusal(232011, 'Operator can NOT be out of the chat');
    return page(
      [...chat.members].map((member_id) => ({ member_id, member_id_type: 'open_id' })),
      query,
      100,
    );
  }
  const [, messageId, below = ''] = /^im\/v1\/messages\/(\w+)(\/\w+)?$/.exec(path) ?? [];
  return messageId ? onMessage(world, messageId, method + below, request) : refusal(404, 'Not found', 404);
}
