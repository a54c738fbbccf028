// The requests that are made in Slack: their threads, and Slack's faults.
import type { Fault } from '../test/support/fault-list.ts';
import type { RepositoryView, TestForge } from '../test/support/forges.ts';
import { BOT, channelIdOf, type MessageHandle, posts, type Slack } from '../test/support/slack/index.ts';
import type { SeenCall } from '../test/support/slack/web-api.ts';
import type { Dice } from './dice.ts';
import { failuresPerThread, settleTime } from './faults.ts';

/** `gus` is a guest, and so an outsider although he is listed. */
export const allowedOnSlack = ['slack:U0ALICE', 'slack:U0GUS'];

const channelFor = ({ repository }: RepositoryView) => repository.replace(/\W/g, '');

/** Ties a channel to each repository, and gives the section of the settings. */
export function setUpSlack(slack: Slack, { repositories }: TestForge) {
  const tied = repositories.map((each) => [
    slack.addChannel(channelFor(each), ['alice', 'gus']).id,
    each.repository,
  ]);
  const times = { writeInterval: '0s', settleTime: `${settleTime}ms`, requestTimeout: '5s' };
  return { apiUrl: slack.apiUrl, repositories: Object.fromEntries(tied), ...times };
}

/** Delivers each event three times, and makes the Web API unreliable. Gives each fault, which counts its hits. */
export function setSlackFaults({ faults }: Slack, dice: Dice): Record<string, Fault> {
  const failures = new Map<string, number>();
  const failing = (isStruck: (earlier: number, thread: number) => boolean) => ({
    ...posts,
    when({ fields }: SeenCall) {
      const earlier = failures.get(fields.thread_ts) ?? 0;
      if (earlier >= failuresPerThread || !isStruck(earlier, [...failures.keys()].indexOf(fields.thread_ts)))
        return false;
      failures.set(fields.thread_ts, earlier + 1);
      return true;
    },
  });
  const sometimes = (method: RegExp, wins: () => boolean) => ({
    when: (call: SeenCall) => method.test(call.method) && wins(),
  });
  /** A thread has room for one more failure, so even and odd threads get different ones. */
  const inThreads =
    (parity: number, wins = dice.sometimes(50)) =>
    (_: number, thread: number) =>
      thread % 2 === parity && wins();

  faults.deliverEach(3);
  return {
    // Each thread's first, so that even a short campaign has some.
    'posts stored, then dropped': faults.storeThenDrop(failing((earlier) => earlier === 0)),
    'posts stored, then an error': faults.storeThenFail(failing(inThreads(0))),
    'posts refused': faults.down(failing(inThreads(1))),
    'updates stored, then dropped': faults.storeThenDrop(sometimes(/^chat\.update$/, dice.sometimes(10))),
    'calls rate-limited': faults.rateLimit(sometimes(/^(chat|conversations)\./, dice.sometimes(3))),
  };
}

/** A request's thread, with the calls of a forge's. */
export class SlackThread {
  readonly url: string;
  readonly number: string;
  readonly body: string;
  readonly #slack: Slack;
  readonly #root: MessageHandle;

  private constructor(slack: Slack, root: MessageHandle) {
    this.url = root.link.replace('acme.', '');
    this.number = root.ts;
    this.body = root.text;
    this.#slack = slack;
    this.#root = root;
  }

  static async open(slack: Slack, repository: RepositoryView, name: string, text: string) {
    const channel = slack.world.channels.get(channelIdOf(channelFor(repository)));
    return new SlackThread(slack, await slack.as(name).write(channel, `@steward ${text}`));
  }

  state() {
    return 'open';
  }

  /** Those that were deleted too. */
  replies() {
    return [...this.#slack.world.wordings]
      .filter(([{ thread_ts, user }]) => thread_ts === this.#root.ts && user === BOT.user)
      .map(([{ ts, text }, wordings]) => ({ id: ts, text, wordings }));
  }

  async say(text: string) {
    await this.#slack.as('alice').reply(this.#root, text);
  }

  /** Presses the newest Approve twice. False if Slack told the person that the press did not arrive. */
  async approve() {
    const notice = this.#root.replies().findLast(({ labels }) => labels.includes('Approve'));
    const press = () => this.#slack.as('alice').press(notice, 'Approve');
    return [await press(), await press()].includes(true);
  }
}
