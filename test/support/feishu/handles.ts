import assert from 'node:assert/strict';
import { eventually, type WaitOptions } from '../eventually.ts';
import { APP_ID, type Message, type World } from './world.ts';

const textOf = ({ type, content }: Message): string => (type === 'text' ? JSON.parse(content).text : content);

/** Keeps track of which of Steward's messages the story has accounted for. */
export class Expectations {
  readonly #expected = new Set<Message>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  repliesTo(root: Message | undefined) {
    return this.#world.messages.filter((message) => message.sender === APP_ID && message.root === root);
  }

  async nextReply(root: Message, pattern: RegExp | string, { timeout }: WaitOptions) {
    const what = `a reply in ${root.chat.name} that matches ${pattern}`;
    const claim = () => {
      const next = this.repliesTo(root).find((message) => !this.#expected.has(message));
      if (next) this.#expected.add(next);
      return next;
    };
    const reply = await eventually(claim, { timeout, what });
    const text = textOf(reply);
    const fits = typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0;
    assert.ok(fits, `Expected ${what}, but Steward said:\n${text}`);
    return reply;
  }

  assertNothingElse() {
    const unexpected = this.#world.messages
      .filter((message) => message.sender === APP_ID && !this.#expected.has(message))
      .map((message) => `${message.chat.name}: ${textOf(message)}`);
    assert.ok(
      unexpected.length === 0,
      `Steward said what the story did not expect:\n${unexpected.join('\n')}`,
    );
  }
}

/** A live view of a message, and of the thread that it opens or is in. */
export class MessageHandle {
  readonly id: string;
  readonly #record: Message;
  readonly #expectations: Expectations;

  constructor(record: Message, expectations: Expectations) {
    this.id = record.id;
    this.#record = record;
    this.#expectations = expectations;
  }

  /** The stand-in's own record. A getter, which keeps it out of printed handles. */
  get record() {
    return this.#record;
  }

  get #root() {
    return this.#record.root ?? this.#record;
  }

  /** The id by which Steward knows its thread. */
  get thread() {
    return `feishu:${this.#record.chat.id}:${this.#root.id}`;
  }

  get text() {
    return textOf(this.#record);
  }

  get inTopic() {
    return this.#record.topic !== undefined;
  }

  /** Steward's reactions. Eyes are `GLANCE`. */
  reactions() {
    return [...this.#record.reactions];
  }

  async expectEyes({ timeout }: WaitOptions = {}) {
    await eventually(() => this.#record.reactions.has('GLANCE'), { timeout, what: `eyes on "${this.text}"` });
  }

  /** All that Steward has said in this thread, expected or not. */
  replies() {
    return this.#expectations
      .repliesTo(this.#root)
      .map((reply) => new MessageHandle(reply, this.#expectations));
  }

  /** Waits for Steward's next message in this thread, and fails at once if it does not match. */
  async expectReply(pattern: RegExp | string = '', waiting: WaitOptions = {}) {
    const reply = await this.#expectations.nextReply(this.#root, pattern, waiting);
    return new MessageHandle(reply, this.#expectations);
  }
}
