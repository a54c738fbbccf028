import ms from 'ms';
import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import { type ChatAdapter, type ChatHistory, chatMessagesSearched, gather } from '../chat/adapter.ts';
import { ChatError, hasCode } from '../chat/chat-error.ts';
import { type ChatPlace, chatPlace, threadGone, toDiscussion } from '../chat/message.ts';
import type { Discussion, Skipped } from '../source.ts';
import type { Api } from './api.ts';
import { codes } from './feishu-error.ts';
import { type FeishuMessage, parseMessage } from './messages.ts';
import { chatUrl, isFeishuChat, sourceName, feishuTriggerId } from './references.ts';

const group = z.object({ chat_id: z.string().refine(isFeishuChat), name: z.string().catch('') });
const found = z.object({ data: z.object({ items: z.array(z.unknown()).catch([]) }) });
const identified = z.object({ message_id: z.string() });

export function feishuAdapter(api: Api): ChatAdapter {
  return {
    name: sourceName,
    chatWord: 'Feishu chat',
    readAll: api.options.readAll,
    topicAge: ms('3d'),
    now: () => api.answeredAt,
    triggerIdOf: (_, message) => feishuTriggerId(message),
    urlOf: (place, message) => chatUrl(api.options.domain, place, message),
    history: (signal) => new History(api, signal),
    async listChats(signal) {
      const call = { doing: "list the bot's chats", path: 'im/v1/chats', query: { page_size: 100 }, signal };
      const groups = (await gather(api.list(call))).flatMap((one) => group.safeParse(one).data ?? []);
      return groups.map(({ chat_id: id, name }) => ({ id, name, direct: false }));
    },
  };
}

export class History implements ChatHistory {
  readonly #skipped = new Map<string, Skipped>();
  readonly #api: Api;
  readonly #signal: AbortSignal | undefined;

  constructor(api: Api, signal?: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  get skipped(): Skipped[] {
    return [...this.#skipped.values()];
  }

  /** Feishu either marks a recalled message or refuses to show it. The second gives `recalled`. */
  async message(_: ChatPlace, id: string): Promise<FeishuMessage | 'recalled' | 'malformed'> {
    const call = { doing: `read the message ${id}`, path: `im/v1/messages/${id}`, signal: this.#signal };
    try {
      const { data } = await this.#api.call(found, call);
      return (await this.#parse(data.items[0], id)) ?? 'malformed';
    } catch (error) {
      if (hasCode(error, codes.recalled)) return 'recalled';
      throw error;
    }
  }

  chat(chat: string, since: number): AsyncGenerator<FeishuMessage> {
    const query = { container_id_type: 'chat', start_time: Math.floor(since / 1000) };
    return this.#list(chat, query, since);
  }

  topic(topic: string, since = 0): AsyncGenerator<FeishuMessage> {
    return this.#list(topic, { container_id_type: 'thread' }, since);
  }

  async *#list(container: string, filter: object, since: number): AsyncGenerator<FeishuMessage> {
    const query = { ...filter, container_id: container, sort_type: 'ByCreateTimeDesc', page_size: 50 };
    const call = { doing: `read the history of ${container}`, path: 'im/v1/messages', query };
    for await (const json of this.#api.list({ ...call, signal: this.#signal })) {
      const message = await this.#parse(json, container);
      if (!message) continue;
      if (message.at < since) return;
      yield message;
    }
  }

  async #parse(json: unknown, where: string): Promise<FeishuMessage | undefined> {
    const message = parseMessage(json, await this.#api.bot(this.#signal));
    if (message) return message;
    const id = feishuTriggerId(identified.safeParse(json).data?.message_id ?? where);
    this.#skipped.set(id, { id, reason: 'Feishu sent a malformed message.' });
    return undefined;
  }
}

export async function readRoot(api: Api, place: ChatPlace): Promise<FeishuMessage> {
  const message = await new History(api).message(place, place.root);
  if (message === 'malformed')
    throw new ChatError(`Feishu sent ${place.root} malformed.`, { kind: 'unclear' });
  if (message !== 'recalled' && message.chat === place.chat) return message;
  throw threadGone(feishuAdapter(api), place);
}

export async function readDiscussion(api: Api, thread: ThreadId): Promise<Discussion> {
  const history = new History(api);
  const root = await readRoot(api, chatPlace(thread));
  const inChat = await gather(history.chat(root.chat, root.at), chatMessagesSearched);
  const inTopic = root.topic ? await gather(history.topic(root.topic)) : [];
  const replies = [...inTopic.reverse(), ...inChat.reverse().filter((one) => one.root === root.id)];
  return toDiscussion(feishuAdapter(api), root, replies);
}
