import type { GitHub, PostHandle, ThreadHandle } from '../test/support/github/index.ts';
import type { Dice } from './dice.ts';

type Moment = 'acknowledged' | 'delivered';

/** Each wording that a reply has had, oldest first, without the hidden key. */
export function wordingsOf({ record }: PostHandle) {
  return (record.versions?.toReversed() ?? [record]).map(({ body }) =>
    (body ?? '').replace(/^<!--.*?-->\s*/, ''),
  );
}

/** Steward's replies on a thread as they were first posted, even if they were deleted since. */
export const saidOn = (thread: ThreadHandle) => thread.replies().map((reply) => wordingsOf(reply)[0]);

export const isCrashNotice = (text: string) => /^T-\d+ is blocked[^]*crashed or was cut off/.test(text);

/** One person's request, their follow-ups and their merge. They see only GitHub. */
export class Story {
  readonly issue: ThreadHandle;
  readonly asked: string[];
  /** A restored ledger says that it no longer follows the first ticket, so a follow-up gets a second. */
  isForgotten = false;
  /** Times that the person had to lift a block for too many crashes. */
  unblocked = 0;
  /** The commit that was pushed and not yet announced when the ledger was lost. */
  unannounced: string | undefined;
  readonly #comments = new Map<string, number>();
  #onlyAnswered: string[] = [];
  readonly #github: GitHub;
  readonly #dice: Dice;
  readonly #followUps: Moment[];

  private constructor(github: GitHub, dice: Dice, issue: ThreadHandle, file: string) {
    const plans: Moment[][] = [['acknowledged'], ['delivered'], ['delivered'], ['acknowledged', 'delivered']];
    this.issue = issue;
    this.asked = [file];
    this.#github = github;
    this.#dice = dice;
    this.#followUps = plans[dice.below(plans.length)];
  }

  static async begin(github: GitHub, dice: Dice, number: number) {
    const file = `notes/${number}-0.md`;
    return new Story(github, dice, await github.as('owner').openIssue(`@steward-bot write ${file}`), file);
  }

  get acknowledgements() {
    return this.threads.flatMap(saidOn).filter((text) => text.startsWith('On it'));
  }

  get tickets() {
    return this.acknowledgements.map((text) => /T-\d+/.exec(text)[0]);
  }

  get ticket() {
    return this.tickets.at(-1);
  }

  get pulls() {
    return this.#github.pulls().filter(({ body }) => body.includes(`${this.issue.url} `));
  }

  get threads() {
    return [this.issue, ...this.pulls];
  }

  get isOver() {
    return this.pulls[0]?.state() === 'merged';
  }

  /** The files that were asked for and are not on the pull request. */
  get missing() {
    const [pull] = this.pulls;
    return this.asked.filter((file) => !pull || this.#github.file(pull.head(), file) === undefined);
  }

  /** Takes the person's next step, if its moment has come. */
  async advance() {
    if (this.isOver || !this.ticket) return;
    const owner = this.#github.as('owner');
    if (this.threads.flatMap(saidOn).filter(isCrashNotice).length > this.unblocked) {
      this.unblocked += 1;
      return void (await owner.comment(this.issue, 'That was not your doing. Go on.'));
    }
    if (this.#followUps[0] !== 'acknowledged' && !this.#isDelivered()) return;
    const moment = this.#followUps.shift();
    if (!moment) return void (await owner.merge(this.pulls[0]));
    const file = this.asked[0].replace('-0', `-${this.asked.length}`);
    this.asked.push(file);
    const onPull = moment === 'delivered' && this.#dice.percent(70);
    const { id } = await owner.comment(onPull ? this.pulls[0] : this.issue, `Please add ${file} too.`);
    this.#comments.set(file, id);
  }

  /** Called while the service is down. */
  noteLoss() {
    if (!this.#isAnnounced()) this.unannounced = this.pulls[0]?.head().slice(0, 7);
    const answers = this.threads
      .flatMap((thread) => thread.replies())
      .filter((reply) => wordingsOf(reply)[0].startsWith('Answer'));
    this.#onlyAnswered = this.missing.filter((file) =>
      answers.some(({ id }) => id > (this.#comments.get(file) ?? Infinity)),
    );
  }

  /**
   * Reads what `status` lists after a restore. On a ticket that is no longer followed, a follow-up that the worker had
   * replied to counts as answered. If it was not pushed yet, the person asks once more. Gives how many were asked for again.
   */
  async readListing(listing: string) {
    this.isForgotten = listing.includes(`\n${this.ticket}, which is no longer followed`);
    const again = this.isForgotten ? this.#onlyAnswered : [];
    if (again.length > 0)
      await this.#github.as('owner').comment(this.issue, `I still need ${again.join(' and ')}.`);
    return again.length;
  }

  #isAnnounced() {
    const head = this.pulls[0]?.head().slice(0, 7);
    return head !== undefined && this.threads.flatMap(saidOn).some((text) => text.includes(head));
  }

  #isDelivered() {
    const isExcused = this.unannounced !== undefined && this.pulls[0].head().startsWith(this.unannounced);
    return (this.#isAnnounced() || isExcused) && this.missing.length === 0;
  }
}
