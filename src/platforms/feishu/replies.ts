import { z } from 'zod';
import type { Message } from '../../domain/trigger.ts';
import { gather } from '../chat/adapter.ts';
import { hasCode, unlessRefused } from '../chat/chat-error.ts';
import { noticeSearchedSince } from '../chat/lane.ts';
import { chatMessageId, chatPlace } from '../chat/message.ts';
import { withChatStatus } from '../chat/text.ts';
import type { Outgoing, Permit } from '../source.ts';
import type { StatusEdit, StatusEditResult } from '../status-edit.ts';
import type { Api } from './api.ts';
import { codes } from './feishu-error.ts';
import { History, readRoot } from './history.ts';
import type { FeishuMessage } from './messages.ts';
import { hasKey, replyText, keyAsUuid } from './outgoing-text.ts';
import { chatUrl, messageAt } from './references.ts';

const created = z.object({ data: z.object({ message_id: z.string() }) });
const eyes = 'GLANCE';
/** What the reactions endpoint calls a recalled message. */
const nothingToReactTo = [...codes.recalled, 231003];

export async function send(api: Api, reply: Outgoing, permit: Permit): Promise<string> {
  const place = chatPlace(reply.to.thread);
  const body = { ...replyBody(reply), uuid: keyAsUuid(reply.key) };
  if (!place.root) return postNotice(api, place.chat, body, permit);
  const call = { doing: `reply in the chat ${place.chat}`, path: `im/v1/messages/${place.root}/reply` };
  // One send has one permit, also when it takes a second request.
  let permitted: Promise<AbortSignal> | undefined;
  const post = (inTopic: boolean): Promise<z.output<typeof created>> =>
    api.write(
      created,
      { ...call, body: { ...body, reply_in_thread: inTopic } },
      () => (permitted ??= permit()),
    );

  const { data } = await post(true).catch((error: unknown) => {
    if (!hasCode(error, codes.noTopics)) throw error;
    return post(false);
  });
  return chatUrl(api.options.domain, place, data.message_id);
}

async function postNotice(api: Api, chat: string, content: object, permit: Permit): Promise<string> {
  const call = {
    doing: `post in the chat ${chat}`,
    path: 'im/v1/messages',
    query: { receive_id_type: 'chat_id' },
  };
  const { data } = await api.write(created, { ...call, body: { ...content, receive_id: chat } }, permit);
  return chatUrl(api.options.domain, { chat, root: data.message_id });
}

export async function find(api: Api, reply: Outgoing): Promise<string | undefined> {
  const [newest] = await gather(postsWithKey(api, reply), 1);
  return newest && chatUrl(api.options.domain, newest, newest.id);
}

/** Feishu limits how late and how often a message is edited. Refused, the text must go out as a new reply. */
export async function edit(api: Api, url: string, reply: Outgoing): Promise<boolean> {
  const id = messageAt(url);
  if (!id) return false;
  const call = { doing: `edit the reply ${id}`, path: `im/v1/messages/${id}`, body: replyBody(reply) };
  return unlessRefused(api.write(z.unknown(), { ...call, method: 'PUT' }));
}

/** Only its author can edit a message, so nothing is read first, and the quota of calls is spared. */
export async function showStatus(api: Api, status: StatusEdit): Promise<StatusEditResult> {
  const { url, reply, isUrgent } = status;
  const id = messageAt(url);
  if (!id) return 'frozen';
  api.lane.spareWrites.spend(isUrgent);
  const { text, signal } = await status.permit(undefined);
  const body = replyBody({ ...reply, text: withChatStatus(reply.text, text) });
  const call = { doing: `edit the reply ${id}`, path: `im/v1/messages/${id}`, body, signal };
  try {
    await api.call(z.unknown(), { ...call, method: 'PUT' });
    return 'shown';
  } catch (error) {
    if (hasCode(error, codes.noMoreEdits)) return 'frozen';
    if (hasCode(error, codes.recalled)) return 'missing';
    throw error;
  }
}

/** A copy stays if the organisation's time for recalling a message has passed. */
export async function removeCopies(api: Api, reply: Outgoing): Promise<string | undefined> {
  const [first, ...copies] = (await gather(postsWithKey(api, reply))).reverse();
  for (const { id } of copies) {
    const call = { doing: `recall the repeated reply ${id}`, path: `im/v1/messages/${id}` };
    await unlessRefused(api.write(z.unknown(), { ...call, method: 'DELETE' }));
  }
  return first && chatUrl(api.options.domain, first, first.id);
}

/** Newest first. A root that has a topic takes every reply into it. Without one, a reply can only be in the chat. */
async function* postsWithKey(api: Api, reply: Outgoing): AsyncGenerator<FeishuMessage> {
  const place = chatPlace(reply.to.thread);
  const history = new History(api);
  const { topic, at } = place.root
    ? await readRoot(api, place)
    : { topic: undefined, at: noticeSearchedSince(reply) };
  for await (const message of topic ? history.topic(topic) : history.chat(place.chat, at)) {
    if (message.own && hasKey(message.written, reply.key)) yield message;
  }
}

function replyBody(reply: Outgoing): object {
  return { msg_type: 'text', content: JSON.stringify({ text: replyText(reply) }) };
}

export async function react(api: Api, message: Message): Promise<void> {
  const id = chatMessageId(message.id);
  const body = { reaction_type: { emoji_type: eyes } };
  await api
    .write(z.unknown(), { doing: `react to ${id}`, path: `im/v1/messages/${id}/reactions`, body })
    .catch((error: unknown) => {
      if (!hasCode(error, nothingToReactTo)) throw error;
    });
}
