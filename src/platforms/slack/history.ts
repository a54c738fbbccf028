import { setTimeout as sleep } from 'node:timers/promises';
import ms from 'ms';
import { z } from 'zod';
import {
  type ChatAdapter,
  type ChatHistory,
  type FoundMessage,
  gather,
  type ListedChat,
} from '../chat/adapter.ts';
import { ChatError, hasCode } from '../chat/chat-error.ts';
import { type ChatPlace, oldestFirst, chatPlace } from '../chat/message.ts';
import type { Skipped } from '../source.ts';
import { nothingIfNotOffered, type SlackApi } from './api.ts';
import { parsePress } from './buttons.ts';
import { messageItem, type SlackMessage, toMessage } from './messages.ts';
import {
  isDirectChannel,
  slackUrl,
  sourceName,
  tsToTime,
  threadTs,
  slackTriggerId,
  timeToTs,
} from './references.ts';
import { codes } from './slack-error.ts';
import type { SlackCall } from './transport.ts';

export function slackAdapter(api: SlackApi): ChatAdapter {
  return {
    name: sourceName,
    chatWord: 'Slack channel',
    readAll: api.options.readAll,
    topicAge: ms('14d'),
    now: () => api.transport.now(),
    triggerIdOf: slackTriggerId,
    urlOf: slackUrl,
    topicAt: threadTs,
    history: (signal) => new SlackHistory(api, signal),
    listChats: (signal) => listChannels(api, signal),
  };
}

const channel = z.object({ id: z.string().regex(/^\w+$/), name: z.string().optional().catch(undefined) });

export async function listChannels(api: SlackApi, signal?: AbortSignal): Promise<ListedChat[] | undefined> {
  const fields = { types: 'public_channel,private_channel,mpim,im', exclude_archived: true };
  const call = { doing: "list the bot's channels", method: 'users.conversations', fields, signal };
  const listed = await gather(api.list('channels', call)).catch(nothingIfNotOffered);
  return listed
    ?.flatMap((one) => channel.safeParse(one).data ?? [])
    .map(({ id, name }) => ({ id, name, direct: isDirectChannel(id) }));
}

/** Slack allows about 50 reads a minute. A poll that has made this many waits, or a long one could never end. */
const readsWorthKeeping = 20;

export class SlackHistory implements ChatHistory {
  readonly #skipped = new Map<string, Skipped>();
  /** Slack sends a thread's root with any of its replies. */
  readonly #roots = new Map<string, SlackMessage>();
  readonly #api: SlackApi;
  readonly #signal: AbortSignal | undefined;
  #reads = 0;

  constructor(api: SlackApi, signal?: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  get skipped(): Skipped[] {
    return [...this.#skipped.values()];
  }

  async message(place: ChatPlace, id: string, event?: unknown): Promise<FoundMessage> {
    if (event !== undefined) {
      const told = parsePress(event) ?? (await this.#parse(event, place.chat));
      return told ? { ...told, topic: threadTs(place) } : 'malformed';
    }
    const root = (): SlackMessage | undefined => this.#roots.get(threadTs(place));
    try {
      if (id === place.root && root()) return root() ?? 'malformed';
      const fields = id === place.root ? { limit: 1 } : { oldest: timeToTs(tsToTime(id) - 1000) };
      for await (const message of this.#replies(place, fields)) if (message.id === id) return message;
      return root() ? 'recalled' : 'malformed';
    } catch (error) {
      if (hasCode(error, codes.notOffered)) return 'malformed';
      if (hasCode(error, codes.deleted)) return 'recalled';
      throw error;
    }
  }

  async *chat(chat: string, since: number): AsyncGenerator<SlackMessage> {
    const call = { doing: `read the history of ${chat}`, method: 'conversations.history' };
    for await (const message of this.#list(chat, call, { oldest: timeToTs(since - 1) }))
      if (message.at >= since) yield message;
  }

  /** A deleted root is news whatever its age. */
  async *topic(topic: string, since: number): AsyncGenerator<SlackMessage> {
    const all = await this.thread(chatPlace(topic), since);
    yield* all.filter(({ at, recalled }) => at >= since || recalled).reverse();
  }

  /** Oldest first. */
  async thread(place: ChatPlace, since = 0): Promise<SlackMessage[]> {
    const all = await gather(this.#replies(place, since > 0 ? { oldest: timeToTs(since - 1) } : {}));
    return [...new Map(all.map((one) => [one.id, one])).values()].sort(oldestFirst);
  }

  async *#replies(place: ChatPlace, fields: object): AsyncGenerator<SlackMessage> {
    const call = { doing: `read a thread in ${place.chat}`, method: 'conversations.replies' };
    for await (const message of this.#list(place.chat, call, { ...fields, ts: place.root })) {
      if (message.id === place.root) this.#roots.set(threadTs(place), message);
      yield message;
    }
  }

  async *#list(chat: string, call: SlackCall, filter: object): AsyncGenerator<SlackMessage> {
    const fields = { ...filter, channel: chat, include_all_metadata: true };
    const items = this.#api.list('messages', { ...call, fields, signal: this.#signal }, (one) =>
      this.#read(one),
    );
    for await (const json of items) {
      const message = await this.#parse(json, chat);
      if (message) yield message;
    }
  }

  async #read(call: SlackCall): Promise<unknown> {
    const request = (): Promise<unknown> => this.#api.call(z.unknown(), call);
    const mayWait = this.#signal !== undefined && this.#reads++ >= readsWorthKeeping;
    return request().catch(async (error: unknown) => {
      if (!mayWait || !(error instanceof ChatError) || error.fault.kind !== 'rateLimited') throw error;
      await sleep(error.fault.wait, undefined, { signal: this.#signal });
      return request();
    });
  }

  async #parse(json: unknown, chat: string): Promise<SlackMessage | undefined> {
    const item = messageItem.safeParse(json).data;
    if (item) return toMessage(item, chat, await this.#api.bot(this.#signal));
    const id = slackTriggerId(chat, messageItem.pick({ ts: true }).safeParse(json).data?.ts ?? 'unknown');
    this.#skipped.set(id, { id, reason: 'Slack sent a malformed message.' });
    return undefined;
  }
}
