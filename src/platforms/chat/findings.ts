import type { Thread, ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Message, Trigger } from '../../domain/trigger.ts';
import { parseCommand } from '../../intake/commands.ts';
import { parseMemoryCommand } from '../../intake/memory-commands.ts';
import type { OwnPost, PollRequest } from '../source.ts';
import type { ChatAdapter, ChatHistory } from './adapter.ts';
import { isRefusal } from './chat-error.ts';
import type { ChatCursor } from './cursor.ts';
import { type ChatMessage, type ChatPlace, oldestFirst, chatThreadId, toThread } from './message.ts';
import { handle, withoutStatus } from './text.ts';

/** One poll's means. It changes its own copy of the cursor. */
export interface ChatPoll {
  readonly adapter: ChatAdapter;
  readonly request: PollRequest;
  readonly history: ChatHistory;
  readonly cursor: ChatCursor;
}

/** What one poll has read, and which of it makes triggers. */
export class Findings {
  readonly #context: ChatPoll;
  readonly #messages = new Map<string, ChatMessage>();
  readonly #recalled = new Map<ThreadId, ChatPlace>();
  readonly #threads = new Map<ThreadId, Thread>();

  constructor(context: ChatPoll) {
    this.#context = context;
  }

  add(message: ChatMessage): void {
    if (!message.recalled) this.#messages.set(this.#idOf(message), message);
    else if (message.id === message.root) this.rootRecalled(message);
  }

  rootRecalled(place: ChatPlace): void {
    this.#recalled.set(chatThreadId(this.#context.adapter.name, place), place);
  }

  async conclude(): Promise<{ triggers: Trigger[]; threads: Thread[] }> {
    const triggers: Trigger[] = [];
    // In order, since a mention makes triggers of the replies that follow it.
    for (const message of [...this.#messages.values()].sort(oldestFirst)) {
      if (await this.#isTrigger(message)) triggers.push(await this.#take(message));
    }
    const { request, adapter } = this.#context;
    for (const [id, { chat, root }] of this.#recalled) {
      const known = await request.knownThread(id);
      if (!known?.open) continue;
      this.#threads.set(id, { ...known, open: false });
      const recall = adapter.triggerIdOf(chat, root).replace(':message:', ':recalled:');
      const occurrence = { id: recall, thread: id, url: known.url };
      triggers.push({ ...occurrence, kind: 'thread', change: 'deleted', at: isoTime(adapter.now()) });
    }
    return { triggers, threads: [...this.#threads.values()] };
  }

  /** A reply in several messages counts once its last is posted. A notice, which opens a thread, answers nothing. */
  ownPosts(): OwnPost[] {
    const { adapter } = this.#context;
    const earlierParts = new Map<string, string[]>();
    return [...this.#messages.values()].sort(oldestFirst).flatMap((message) => {
      if (!message.mark || message.id === message.root) return [];
      const { key, stamp, part } = message.mark;
      const parts = earlierParts.get(key) ?? [];
      if (part !== undefined) {
        parts[part] = message.text;
        earlierParts.set(key, parts);
        return [];
      }
      return {
        thread: chatThreadId(adapter.name, message),
        url: adapter.urlOf(message, message.id),
        at: isoTime(message.at),
        key,
        ...(stamp && { stamp }),
        text: [...parts, withoutStatus(message.text)].join('\n'),
      };
    });
  }

  async #isTrigger(message: ChatMessage): Promise<boolean> {
    const { adapter, request, cursor } = this.#context;
    if (message.sender.kind !== 'person' || (await request.isRecorded(this.#idOf(message)))) return false;
    if (message.addressee === 'steward' || cursor.chats[message.chat]?.direct) return true;
    if (adapter.readAll.includes(message.chat)) return true;
    const thread = chatThreadId(adapter.name, message);
    const lately = cursor.threads[thread];
    if (lately) return message.at >= lately.since;
    return (await request.knownThread(thread)) !== undefined;
  }

  async #take(message: ChatMessage): Promise<Message> {
    const { adapter, request, cursor } = this.#context;
    const thread = chatThreadId(adapter.name, message);
    const known = this.#threads.get(thread) ?? (await request.knownThread(thread));
    if (!known) this.#threads.set(thread, toThread(adapter, message, await this.#root(message)));
    const lately = (cursor.threads[thread] ??= { since: known ? 0 : message.at, active: message.at });
    lately.since = Math.min(lately.since, message.at);
    lately.active = Math.max(lately.active, message.at);

    const direct = cursor.chats[message.chat]?.direct === true;
    // Nobody mentions the other side of a direct chat, and a command needs the mention.
    const mentioned = `@${handle} ${message.text}`;
    const isCommand =
      direct && (parseCommand(mentioned, [handle]) ?? parseMemoryCommand(mentioned, [handle]));
    return {
      kind: 'message',
      id: this.#idOf(message),
      thread,
      url: adapter.urlOf(message, message.pressed?.on ?? message.id),
      at: isoTime(message.at),
      sender: message.sender,
      text: isCommand ? mentioned : message.text,
      scope: `${adapter.name}:${direct ? 'direct' : message.chat}`,
      addressee: direct ? 'steward' : message.addressee,
      ...(message.pressed && { button: { key: message.pressed.key } }),
      ...(message.attached && { attached: message.attached }),
    };
  }

  #idOf({ chat, id }: Pick<ChatMessage, 'chat' | 'id'>): string {
    return this.#context.adapter.triggerIdOf(chat, id);
  }

  /** A root that the bot may not see must not cost it the reply that it can. */
  async #root({ chat, root }: ChatPlace): Promise<ChatMessage | undefined> {
    const found =
      this.#messages.get(this.#idOf({ chat, id: root })) ??
      (await this.#context.history.message({ chat, root }, root).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
      }));
    return typeof found === 'object' ? found : undefined;
  }
}
