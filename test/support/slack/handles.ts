import assert from 'node:assert/strict';
import { eventually, type WaitOptions } from '../eventually.ts';
import { BOT, type Channel, type Message, type World } from './world.ts';

/** A live view of a message, and of the thread that it opens or is in. */
export class MessageHandle {
  readonly ts: string;
  readonly #world: World;
  readonly #channel: Channel;
  readonly #record: Message;
  readonly #expected: Set<Message>;

  /** `expected` are the messages of Steward's that the story has accounted for. */
  constructor(world: World, channel: Channel, record: Message, expected: Set<Message>) {
    this.ts = record.ts;
    this.#world = world;
    this.#channel = channel;
    this.#record = record;
    this.#expected = expected;
  }

  /** Getters, which keep the stand-in's records out of printed handles. */
  get record() {
    return this.#record;
  }

  get channel() {
    return this.#channel;
  }

  get rootTs() {
    return this.#record.thread_ts ?? this.ts;
  }

  /** The ids by which Steward knows it and its thread. */
  get id() {
    return `slack:message:${this.#channel.id}:${this.ts}`;
  }

  get thread() {
    return `slack:${this.#channel.id}:${this.rootTs}`;
  }

  /** What "Copy link" gives. */
  get link() {
    const inThread = this.#record.thread_ts ? `?thread_ts=${this.rootTs}&cid=${this.#channel.id}` : '';
    return `https://acme.slack.com/archives/${this.#channel.id}/p${this.ts.replace('.', '')}${inThread}`;
  }

  get text() {
    return this.#record.text;
  }

  get buttons() {
    return (this.#record.blocks ?? []).flatMap(({ elements }) => elements ?? []);
  }

  get labels() {
    return this.buttons.map(({ text }) => text.text);
  }

  reactions() {
    return this.#world.reactions.get(this.#record) ?? [];
  }

  async expectEyes({ timeout }: WaitOptions = {}) {
    await eventually(() => this.reactions().includes('eyes'), { timeout, what: `eyes on "${this.text}"` });
  }

  /** All that Steward has said in this thread, expected or not. */
  replies() {
    return this.#world
      .repliesTo(this.#channel, this.rootTs)
      .filter(({ user }) => user === BOT.user)
      .map((reply) => new MessageHandle(this.#world, this.#channel, reply, this.#expected));
  }

  /** Waits for Steward's next message in this thread, and fails at once if it does not match. */
  async expectReply(pattern: RegExp | string = '', { timeout }: WaitOptions = {}) {
    const what = `a reply in Slack that matches ${pattern}`;
    const claim = () => {
      const next = this.replies().find(({ record }) => !this.#expected.has(record));
      if (next) this.#expected.add(next.record);
      return next;
    };
    const reply = await eventually(claim, { timeout, what });
    const fits = typeof pattern === 'string' ? reply.text.includes(pattern) : reply.text.search(pattern) >= 0;
    assert.ok(fits, `Expected ${what}, but Steward said:\n${reply.text}`);
    return reply;
  }
}
