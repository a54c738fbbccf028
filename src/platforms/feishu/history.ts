import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Discussion, Post, Skipped } from '../source.ts';
import type { Api } from './api.ts';
import { codes, FeishuError, hasCode } from './feishu-error.ts';
import { type ChatMessage, oldestFirst, parseMessage, toThread } from './messages.ts';
import { wordsOf } from './outgoing-text.ts';
import { type ChatPlace, messageIdOf, parseThreadId, triggerIdOf } from './references.ts';

/** Replies outside a topic lie among all the chat's messages, and Feishu cannot list them alone. */
export const chatMessagesSearched = 500;

const found = z.object({ data: z.object({ items: z.array(z.unknown()).catch([]) }) });
const identified = z.object({ message_id: z.string() });

/** Reads messages for one job, and keeps count of the malformed ones. */
export class History {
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
  async message(id: string): Promise<ChatMessage | 'recalled' | 'malformed'> {
    const call = { doing: `read the message ${id}`, path: `im/v1/messages/${id}`, signal: this.#signal };
    try {
      const { data } = await this.#api.call(found, call);
      return (await this.#parse(data.items[0], id)) ?? 'malformed';
    } catch (error) {
      if (hasCode(error, codes.recalled)) return 'recalled';
      throw error;
    }
  }

  /** Newest first. Of a topic, it may hold only the root. */
  chat(chat: string, since: number): AsyncGenerator<ChatMessage> {
    const query = { container_id_type: 'chat', start_time: Math.floor(since / 1000) };
    return this.#list(chat, query, since);
  }

  /** Newest first. */
  topic(topic: string, since = 0): AsyncGenerator<ChatMessage> {
    return this.#list(topic, { container_id_type: 'thread' }, since);
  }

  async *#list(container: string, filter: object, since: number): AsyncGenerator<ChatMessage> {
    const query = { ...filter, container_id: container, sort_type: 'ByCreateTimeDesc', page_size: 50 };
    const call = { doing: `read the history of ${container}`, path: 'im/v1/messages', query };
    for await (const json of this.#api.list({ ...call, signal: this.#signal })) {
      const message = await this.#parse(json, container);
      if (!message) continue;
      if (message.at < since) return;
      yield message;
    }
  }

  async #parse(json: unknown, where: string): Promise<ChatMessage | undefined> {
    const message = parseMessage(json, await this.#api.bot(this.#signal));
    if (message) return message;
    const id = triggerIdOf(identified.safeParse(json).data?.message_id ?? where);
    this.#skipped.set(id, { id, reason: 'Feishu sent a malformed message.' });
    return undefined;
  }
}

export async function gather<T>(items: AsyncIterable<T>, most = Infinity): Promise<T[]> {
  const all: T[] = [];
  for await (const one of items) if (all.push(one) >= most) break;
  return all;
}

export async function readRoot(history: History, { chat, root }: ChatPlace): Promise<ChatMessage> {
  const message = await history.message(root);
  if (message === 'malformed') throw new FeishuError(`Feishu sent ${root} malformed.`, { kind: 'unclear' });
  if (message !== 'recalled' && message.chat === chat) return message;
  throw new FeishuError(`The message ${root} is no longer in the Feishu chat ${chat}.`, { kind: 'gone' });
}

export async function readDiscussion(api: Api, thread: ThreadId): Promise<Discussion> {
  const place = parseThreadId(thread);
  const history = new History(api);
  const root = await readRoot(history, place);
  const inChat = await gather(history.chat(place.chat, root.at), chatMessagesSearched);
  const inTopic = root.topic ? await gather(history.topic(root.topic)) : [];
  const all = [root, ...inTopic.reverse(), ...inChat.reverse().filter((one) => one.root === root.id)];
  const distinct = [...new Map(all.map((one) => [one.id, one])).values()];
  const posts = distinct
    .filter((one) => !one.recalled)
    .sort(oldestFirst)
    .map(toPost);
  return { thread: toThread(api.options.domain, place, root), posts, related: [] };
}

/** A thread goes with its first message, so a recall of that withdraws the replies too. */
export async function isRecalled(api: Api, { id, thread }: Message): Promise<boolean> {
  const history = new History(api);
  for (const one of new Set([messageIdOf(id), parseThreadId(thread).root])) {
    const message = await history.message(one);
    if (message === 'recalled' || (message !== 'malformed' && message.recalled)) return true;
  }
  return false;
}

/** Only its author can edit a message. */
function toPost({ id, sender, own, at, text, editedAt }: ChatMessage): Post {
  return {
    id: triggerIdOf(id),
    author: sender,
    own,
    at: isoTime(at),
    text: own ? wordsOf(text) : text,
    ...(editedAt !== undefined && { edit: { at: isoTime(editedAt), by: sender } }),
  };
}
