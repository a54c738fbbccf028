import { eventually, type WaitOptions } from '../eventually.ts';
import { Actor } from './actor.ts';
import { Expectations, MessageHandle } from './handles.ts';
import { Server } from './server.ts';
import { APP_ID, APP_SECRET, type Chat, chatIdOf, openIdOf } from './world.ts';

export type { Actor, Writing } from './actor.ts';
export { discovery, sends, type Match } from './faults.ts';
export type { MessageHandle } from './handles.ts';
export { BOT, chatIdOf, openIdOf, type Chat } from './world.ts';

/** A running stand-in for Feishu, and the driver with which a story plays everyone but Steward. */
export class Feishu {
  /** For `feishu.domain`. */
  readonly url: string;
  readonly appId = APP_ID;
  readonly appSecret = APP_SECRET;
  readonly faults: Server['faults'];
  /** The journal of what arrived over HTTP. */
  readonly requests: Server['requests'];
  /** A group with the bot, `alice`, `bob` and `carol`. */
  readonly team: Chat;
  readonly #server: Server;
  readonly #expectations: Expectations;

  constructor(server: Server) {
    this.url = server.url;
    this.faults = server.faults;
    this.requests = server.requests;
    this.#server = server;
    this.#expectations = new Expectations(server.world);
    this.team = this.addGroup('team', ['alice', 'bob', 'carol']);
  }

  /** Throws if a fault's hook threw. */
  close() {
    return this.#server.close();
  }

  as(name: string) {
    return new Actor(name, this.#server, this.#expectations);
  }

  /** The bot is in it, and hears no event of that. */
  addGroup(name: string, members: string[], { topics = true } = {}): Chat {
    const id = chatIdOf(name);
    const chat = { id, name, direct: false, members: new Set(members.map(openIdOf)), hasBot: true, topics };
    this.#server.world.chats.set(id, chat);
    return chat;
  }

  addMember(chat: Chat, name: string) {
    chat.members.add(openIdOf(name));
    return this.#membershipEvent('user.added', chat);
  }

  removeMember(chat: Chat, name: string) {
    chat.members.delete(openIdOf(name));
    return this.#membershipEvent('user.deleted', chat);
  }

  addBot(chat: Chat) {
    chat.hasBot = true;
    return this.#membershipEvent('bot.added', chat);
  }

  removeBot(chat: Chat) {
    chat.hasBot = false;
    return this.#membershipEvent('bot.deleted', chat);
  }

  /** Puts Feishu's clock forward. */
  pass(milliseconds: number) {
    this.#server.world.ahead += milliseconds;
  }

  /** Delivers now the events that were not acknowledged, as Feishu would after 15 seconds. */
  deliverAgain() {
    return this.#server.events.deliverAgain();
  }

  get connections() {
    return this.#server.events.connections;
  }

  async expectConnection({ timeout }: WaitOptions = {}) {
    await eventually(() => this.connections > 0, { timeout, what: 'the long connection' });
  }

  /** What Steward has posted outside any thread. */
  notices() {
    return this.#expectations
      .repliesTo(undefined)
      .map((message) => new MessageHandle(message, this.#expectations));
  }

  assertNothingElse() {
    this.#expectations.assertNothingElse();
  }

  #membershipEvent(change: string, chat: Chat) {
    return this.#server.events.emit(`im.chat.member.${change}_v1`, { chat_id: chat.id });
  }
}

export async function startFeishu({ port = 0 } = {}): Promise<Feishu> {
  const server = new Server();
  await server.listen(port);
  return new Feishu(server);
}
