import { eventually, type WaitOptions } from '../../eventually.ts';
import { nodeIdOf, webUrl } from '../json/issues.ts';
import type { Post, PullThread, Thread } from '../state/records.ts';
import { STEWARD } from '../state/world.ts';
import { inlineCommentsOf, repliesOn, type Expectations } from './expectations.ts';

/** A live view of something that was written on GitHub. */
export class Handle<Item extends Thread | Post = Thread | Post> {
  readonly id: number;
  readonly #record: Item;

  constructor(record: Item) {
    this.id = record.id;
    this.#record = record;
  }

  /** The stand-in's own record. A getter, which keeps it out of printed handles. */
  get record() {
    return this.#record;
  }

  get url() {
    return webUrl(this.#record);
  }

  get nodeId() {
    return nodeIdOf(this.#record);
  }

  get body() {
    return this.#record.body ?? '';
  }

  /** Everyone's reactions, such as `['eyes']`. */
  reactions(): string[] {
    return this.#record.reactions.map(({ content }) => content);
  }

  async expectReaction(wanted: string, { timeout }: WaitOptions = {}) {
    const reacted = () =>
      this.#record.reactions.some(({ author, content }) => author.isSteward && content === wanted);
    await eventually(reacted, { timeout, what: `${STEWARD} to react with ${wanted} to ${this.url}` });
  }
}

/** A comment, an inline comment or a review. */
export class PostHandle extends Handle<Post> {
  get text() {
    return this.body;
  }

  /** Each that it has had, oldest first. */
  get wordings() {
    return (this.record.versions?.toReversed() ?? [this.record]).map(({ body }) => body ?? '');
  }

  get inReplyTo() {
    return this.record.kind === 'inline' ? this.record.inReplyTo : undefined;
  }

  get path() {
    return this.record.kind === 'inline' ? this.record.place.path : undefined;
  }

  get line() {
    return this.record.kind === 'inline' ? this.record.place.line : undefined;
  }

  /** A review's inline comments. */
  get comments(): PostHandle[] {
    return inlineCommentsOf(this.record).map((comment) => new PostHandle(comment));
  }
}

export class ThreadHandle<Item extends Thread = Thread> extends Handle<Item> {
  readonly number: number;
  readonly #expectations: Expectations;

  constructor(record: Item, expectations: Expectations) {
    super(record);
    this.number = record.number;
    this.#expectations = expectations;
  }

  get title() {
    return this.record.title;
  }

  state(): 'open' | 'closed' | 'merged' {
    if (this.record.pull?.merge) return 'merged';
    return this.record.closed ? 'closed' : 'open';
  }

  /** All that Steward has posted here, expected or not. */
  replies(): PostHandle[] {
    return repliesOn(this.record).map((post) => new PostHandle(post));
  }

  /** Waits for Steward's next post here, and fails at once if it does not match. */
  async expectReply(pattern: RegExp | string = '', waiting: WaitOptions = {}): Promise<PostHandle> {
    return new PostHandle(await this.#expectations.nextReply(this.record, pattern, waiting));
  }
}

export class PullHandle extends ThreadHandle<PullThread> {
  get branch() {
    return this.record.pull.head.ref;
  }

  get base() {
    return this.record.pull.base.ref;
  }

  head(): string {
    return this.record.pull.head.sha;
  }
}
