import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { eventually, type WaitOptions } from '../eventually.ts';
import { Actor } from './actor.ts';
import { Events } from './events.ts';
import { Faults } from './faults.ts';
import { MessageHandle } from './handles.ts';
import { type SeenCall, WebApi } from './web-api.ts';
import {
  APP_TOKEN,
  BOT,
  BOT_TOKEN,
  type Channel,
  channelIdOf,
  memberIdOf,
  type Message,
  World,
} from './world.ts';

export { posts } from './faults.ts';
export type { MessageHandle };
export { BOT, channelIdOf, memberIdOf, type Channel } from './world.ts';

const manifest = JSON.parse(
  readFileSync(new URL('../../../assets/slack-manifest.json', import.meta.url), 'utf8'),
);

/** A running stand-in for Slack, and the driver with which a story plays everyone but Steward. */
export class Slack {
  /** For `slack.apiUrl`. */
  apiUrl = '';
  readonly env = { SLACK_BOT_TOKEN: BOT_TOKEN, SLACK_APP_TOKEN: APP_TOKEN };
  readonly world = new World();
  /** The journal of the Web API's calls. */
  readonly calls: SeenCall[] = [];
  readonly #errors: unknown[] = [];
  readonly #expected = new Set<Message>();
  readonly #http = createServer((request, response) => {
    this.#serve(request, response).catch((error) => {
      if (request.complete) this.#errors.push(error);
      response.destroy();
    });
  });
  readonly events = new Events(this.#http, this.world);
  readonly faults = new Faults(this.events);
  readonly #api = new WebApi(this.world, this.events);
  /** The bot, `alice`, `bob`, the guest `gus`, and `eve` of another workspace. */
  readonly team = this.addChannel('team', ['alice', 'bob', 'gus', 'eve']);

  async listen() {
    await once(this.#http.listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
    this.apiUrl = `http://${host}/api/`;
    this.#api.socketUrl = `ws://${host}/link`;
    this.world.scopes = [...manifest.oauth_config.scopes.bot];
    this.world.profiles.set(memberIdOf('gus'), { is_restricted: true });
    // Someone who shares a channel with the bot is no stranger.
    this.world.profiles.set(memberIdOf('eve'), { team_id: 'T0ELSEWHERE', is_stranger: false });
    return this;
  }

  /** Throws if a fault's hook threw. */
  async close() {
    this.events.drop();
    this.#http.closeAllConnections();
    await new Promise((closed) => this.#http.close(closed));
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  as(name: string) {
    return new Actor(name, this);
  }

  /** The bot is in it, and hears no event of that. */
  addChannel(name: string, members: string[]): Channel {
    const channel = {
      id: channelIdOf(name),
      name,
      members: new Set([BOT.user, ...members.map(memberIdOf)]),
      messages: [],
    };
    this.world.channels.set(channel.id, channel);
    return channel;
  }

  /** The bot's name is `steward`. */
  join(channel: Channel, name: string) {
    channel.members.add(memberIdOf(name));
    return this.events.emit({ type: 'member_joined_channel', channel: channel.id, user: memberIdOf(name) });
  }

  leave(channel: Channel, name: string) {
    channel.members.delete(memberIdOf(name));
    const type = name === 'steward' ? 'channel_left' : 'member_left_channel';
    return this.events.emit({ type, channel: channel.id, user: memberIdOf(name) });
  }

  /** The fields of a message that carries this file. */
  upload(name: string, mimetype: string, bytes: Buffer) {
    const id = `F0${this.world.files.size}`;
    this.world.files.set(id, bytes);
    return {
      subtype: 'file_share',
      files: [{ id, name, mimetype, url_private: new URL(`/files/${id}`, this.apiUrl).href }],
    };
  }

  /** Puts Slack's clock forward. */
  pass(milliseconds: number) {
    this.world.ahead += milliseconds;
  }

  async expectConnection({ timeout }: WaitOptions = {}) {
    await eventually(() => this.events.connections > 0, { timeout, what: 'a connection to Slack' });
  }

  handleOf(channel: Channel, message: Message) {
    return new MessageHandle(this.world, channel, message, this.#expected);
  }

  /** What Steward has posted outside any thread. */
  notices() {
    return this.#posted().filter(({ record }) => !record.thread_ts);
  }

  assertNothingElse() {
    const unexpected = this.#posted().filter(({ record }) => !this.#expected.has(record));
    assert.deepEqual(
      unexpected.map(({ text }) => text),
      [],
      'Steward said what the story did not expect',
    );
    assert.deepEqual(this.world.pings, [], 'Steward notified people');
  }

  #posted() {
    return [...this.world.channels.values()].flatMap((channel) =>
      channel.messages
        .filter(({ user }) => user === BOT.user)
        .map((message) => this.handleOf(channel, message)),
    );
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const [, area, name] = request.url.split('/');
    const token = request.headers.authorization?.replace('Bearer ', '');
    // Without the token, a file's address gives the page to sign in, with status 200.
    if (area === 'files')
      return void response.end(token === BOT_TOKEN ? this.world.files.get(name) : '<html>');
    const call = {
      at: Date.now(),
      method: name,
      token,
      fields: Object.fromEntries(new URLSearchParams(await text(request))),
    };
    this.calls.push(call);
    const answer = await this.faults.strike(call, () => this.#api.answer(call));
    if (answer === 'drop') return void response.destroy();
    const { status, headers, body } = answer;
    response.writeHead(status, {
      'content-type': 'application/json',
      date: new Date(this.world.now()).toUTCString(),
      ...headers,
    });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }
}

export const startSlack = () => new Slack().listen();
