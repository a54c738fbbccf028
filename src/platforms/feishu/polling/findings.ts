import type { Thread, ThreadId } from '../../../domain/thread.ts';
import { isoTime } from '../../../domain/time.ts';
import type { Message, Trigger } from '../../../domain/trigger.ts';
import { parseCommand } from '../../../intake/commands.ts';
import type { OwnPost, PollRequest } from '../../source.ts';
import type { Api } from '../api.ts';
import { isRefusal } from '../feishu-error.ts';
import type { History } from '../history.ts';
import { handle } from '../incoming-text.ts';
import { type ChatMessage, oldestFirst, toThread } from '../messages.ts';
import { keyStartOf, wordsOf } from '../outgoing-text.ts';
import { type ChatPlace, chatUrl, sourceName, threadIdOf, triggerIdOf } from '../references.ts';
import type { FeishuCursor } from './cursor.ts';

/** One poll's means. It changes its own copy of the cursor. */
export interface FeishuPoll {
  readonly api: Api;
  readonly request: PollRequest;
  readonly history: History;
  readonly cursor: FeishuCursor;
}

/** What one poll has read, and which of it makes triggers. */
export class Findings {
  readonly #context: FeishuPoll;
  readonly #messages = new Map<string, ChatMessage>();
  readonly #recalled = new Map<ThreadId, ChatPlace>();
  readonly #threads = new Map<ThreadId, Thread>();

  constructor(context: FeishuPoll) {
    this.#context = context;
  }

  add(message: ChatMessage): void {
    if (!message.recalled) this.#messages.set(message.id, message);
    else if (message.id === message.root) this.rootRecalled(message);
  }

  rootRecalled(place: ChatPlace): void {
    this.#recalled.set(threadIdOf(place), place);
  }

  async conclude(): Promise<{ triggers: Trigger[]; threads: Thread[] }> {
    const triggers: Trigger[] = [];
    // In order, since a mention makes triggers of the replies that follow it.
    for (const message of [...this.#messages.values()].sort(oldestFirst)) {
      if (await this.#isTrigger(message)) triggers.push(await this.#take(message));
    }
    const { request, api } = this.#context;
    for (const [id, { root }] of this.#recalled) {
      const known = await request.knownThread(id);
      if (!known?.open) continue;
      this.#threads.set(id, { ...known, open: false });
      const occurrence = { id: `${sourceName}:recalled:${root}`, thread: id, url: known.url };
      triggers.push({ ...occurrence, kind: 'thread', change: 'deleted', at: isoTime(api.answeredAt) });
    }
    return { triggers, threads: [...this.#threads.values()] };
  }

  ownPosts(): OwnPost[] {
    return [...this.#messages.values()].sort(oldestFirst).flatMap((message) => {
      const key = message.own ? keyStartOf(message.text) : undefined;
      if (!key) return [];
      const url = chatUrl(this.#context.api.options.domain, message, message.id);
      return {
        thread: threadIdOf(message),
        url,
        at: isoTime(message.at),
        key,
        text: wordsOf(message.text),
      };
    });
  }

  async #isTrigger(message: ChatMessage): Promise<boolean> {
    const { api, request, cursor } = this.#context;
    if (message.sender.kind !== 'person' || (await request.isRecorded(triggerIdOf(message.id)))) return false;
    if (message.addressee === 'steward' || cursor.chats[message.chat]?.direct) return true;
    if (api.options.readAll.includes(message.chat)) return true;
    const thread = threadIdOf(message);
    const lately = cursor.threads[thread];
    if (lately) return message.at >= lately.since;
    return (await request.knownThread(thread)) !== undefined;
  }

  async #take(message: ChatMessage): Promise<Message> {
    const { api, request, cursor } = this.#context;
    const thread = threadIdOf(message);
    const known = this.#threads.get(thread) ?? (await request.knownThread(thread));
    if (!known) this.#threads.set(thread, toThread(api.options.domain, message, await this.#root(message)));
    const lately = (cursor.threads[thread] ??= { since: known ? 0 : message.at, active: message.at });
    lately.since = Math.min(lately.since, message.at);
    lately.active = Math.max(lately.active, message.at);

    const direct = cursor.chats[message.chat]?.direct === true;
    // Nobody mentions the other side of a direct chat, and a command needs the mention.
    const mentioned = `@${handle} ${message.text}`;
    return {
      kind: 'message',
      id: triggerIdOf(message.id),
      thread,
      url: chatUrl(api.options.domain, message, message.id),
      at: isoTime(message.at),
      sender: message.sender,
      text: direct && parseCommand(mentioned, [handle]) ? mentioned : message.text,
      scope: `${sourceName}:${direct ? 'direct' : message.chat}`,
      addressee: direct ? 'steward' : message.addressee,
    };
  }

  /** A root that the bot may not see must not cost it the reply that it can. */
  async #root({ root }: ChatPlace): Promise<ChatMessage | undefined> {
    const found =
      this.#messages.get(root) ??
      (await this.#context.history.message(root).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
      }));
    return typeof found === 'object' ? found : undefined;
  }
}
