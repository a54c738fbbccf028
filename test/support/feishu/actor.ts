import assert from 'node:assert/strict';
import { type Expectations, MessageHandle } from './handles.ts';
import { eventJson } from './json.ts';
import type { Server } from './server.ts';
import { BOT, type Chat, chatIdOf, type Mention, openIdOf } from './world.ts';

/** Text, in which `@steward` mentions the bot and `@name` a person; or any other type of message. */
export type Writing = string | { type: string; content: unknown; mentions?: Mention[] };

function composed(writing: Writing) {
  if (typeof writing !== 'string') return { ...writing, content: JSON.stringify(writing.content) };
  const mentions: Mention[] = [];
  const text = writing.replace(/(?<!\w)@([a-z]+)/gi, (_, name: string) => {
    const key = `@_user_${mentions.length + 1}`;
    mentions.push({ key, ...(name === 'steward' ? BOT : { id: openIdOf(name), name }) });
    return key;
  });
  return { type: 'text', content: JSON.stringify({ text }), mentions };
}

/** One person playing their part. Each call resolves when its event is acknowledged, or lost. */
export class Actor {
  readonly id: string;
  readonly #name: string;
  readonly #server: Server;
  readonly #expectations: Expectations;

  /** A name that starts with `cli_` is another app's bot. */
  constructor(name: string, server: Server, expectations: Expectations) {
    this.id = name.startsWith('cli_') ? name : openIdOf(name);
    this.#name = name;
    this.#server = server;
    this.#expectations = expectations;
  }

  write(chat: Chat, writing: Writing) {
    return this.#post(chat, writing, {});
  }

  writeDirectly(writing: Writing) {
    const name = `the direct chat with ${this.#name}`;
    const [id, { chats }] = [chatIdOf(name), this.#server.world];
    const chat = chats.get(id) ?? {
      id,
      name,
      direct: true,
      members: new Set([this.id]),
      hasBot: true,
      topics: true,
    };
    chats.set(id, chat);
    return this.write(chat, writing);
  }

  /** Without `inTopic`, it is a quoting reply in the chat itself. */
  reply({ record }: MessageHandle, writing: Writing, { inTopic = true } = {}) {
    return this.#post(record.chat, writing, { parent: record, inTopic });
  }

  /** Feishu has no event for it. */
  edit({ record }: MessageHandle, writing: Writing) {
    Object.assign(record, composed(writing), { editedAt: this.#server.world.now() });
  }

  async recall({ record }: MessageHandle) {
    record.recalled = true;
    if (!record.chat.hasBot) return;
    await this.#server.events.emit('im.message.recalled_v1', {
      message_id: record.id,
      chat_id: record.chat.id,
    });
  }

  async #post(chat: Chat, writing: Writing, place: object) {
    assert.ok(chat.members.has(this.id) || this.id === this.#name, `${this.#name} is not in ${chat.name}`);
    const message = this.#server.world.store({ chat, sender: this.id, ...composed(writing), ...place });
    if (chat.hasBot) await this.#server.events.emit('im.message.receive_v1', eventJson(message));
    return new MessageHandle(message, this.#expectations);
  }
}
