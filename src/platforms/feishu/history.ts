import { z } from 'zod';
import type { Skipped } from '../source.ts';
import type { Api } from './api.ts';
import { codes, hasCode } from './feishu-error.ts';
import { type ChatMessage, messageOf } from './messages.ts';
import { triggerIdOf } from './references.ts';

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
    const message = messageOf(json, await this.#api.bot(this.#signal));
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
