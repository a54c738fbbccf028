import assert from 'node:assert/strict';
import { eventually, type WaitOptions } from '../../eventually.ts';
import { webUrl } from '../json/issues.ts';
import { commentsIn } from '../routes/reviews.ts';
import type { Post, Thread } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { STEWARD, type World } from '../state/world.ts';

const bySteward = ({ author }: Thread | Post) => author.isSteward;

/** Steward's comments, inline replies and reviews on a thread, oldest first. */
export const repliesOn = (thread: Thread): Post[] => thread.posts.filter(bySteward);

export const inlineCommentsOf = (post: Post) => (post.kind === 'review' ? commentsIn(post) : []);

/** Keeps track of which of Steward's posts the story has accounted for. */
export class Expectations {
  readonly #expected = new Set<Thread | Post>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  async nextReply(thread: Thread, pattern: RegExp | string, { timeout }: WaitOptions): Promise<Post> {
    const what = `a reply on #${thread.number} that matches ${pattern}`;
    const post = await this.#next(() => repliesOn(thread), { timeout, what });
    const text = [post, ...inlineCommentsOf(post)].map(({ body }) => body).join('\n');
    const fits = typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0;
    assert.ok(fits, `Expected ${what}, but ${STEWARD} said:\n${text}`);
    return post;
  }

  nextThread(
    repository: Repository,
    kind: 'issue' | 'pull request',
    { timeout }: WaitOptions,
  ): Promise<Thread> {
    const threads = () =>
      repository.threads.filter(bySteward).filter(({ pull }) => (pull ? 'pull request' : 'issue') === kind);
    return this.#next(threads, { timeout, what: `a new ${kind} by ${STEWARD}` });
  }

  assertNothingElse() {
    const unexpected = this.#unexpected();
    assert.ok(unexpected === '', `${STEWARD} posted what the story did not expect:\n${unexpected}`);
  }

  #next<T extends Thread | Post>(candidates: () => T[], waiting: WaitOptions): Promise<T> {
    const claim = () => {
      const item = candidates().find((candidate) => !this.#expected.has(candidate));
      if (item) this.#expected.add(item);
      return item;
    };
    return eventually(claim, waiting).catch((error: Error) => {
      const elsewhere = this.#unexpected();
      throw elsewhere ? new Error(`${error.message}. Posted and not yet expected:\n${elsewhere}`) : error;
    });
  }

  #unexpected(): string {
    return this.#world.repositories
      .flatMap(({ threads }) => threads)
      .flatMap((thread) => [thread, ...thread.posts])
      .filter((item) => bySteward(item) && !this.#expected.has(item))
      .map((item) => `${webUrl(item)}: ${'title' in item ? item.title : item.body}`)
      .join('\n');
  }
}
