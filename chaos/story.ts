import type { RepositoryView, ThreadView } from '../test/support/forges.ts';
import type { Slack } from '../test/support/slack/index.ts';
import type { Dice } from './dice.ts';
import { SlackThread } from './slack.ts';

type Moment = 'acknowledged' | 'delivered';

/** Each wording that a reply has had, oldest first, without the hidden key. */
export const wordingsOf = ({ wordings }: { wordings: string[] }) =>
  wordings.map((text) => text.replace(/^<!--.*?-->\s*/, ''));

/** Steward's replies on a thread as they were first posted, even if they were deleted since. */
export const saidOn = (thread: ThreadView) => thread.replies().map((reply) => wordingsOf(reply)[0]);

export async function openIssue(
  repository: RepositoryView,
  login: string,
  text: string,
): Promise<ThreadView> {
  const { number } = await repository.as(login).openIssue(text);
  return repository.issues().find((issue) => issue.number === number);
}

/** Such as `T-3: plan 2`, for a plan's notice and for the answer to its approval. */
export const planAskedIn = (text: string) =>
  /^(T-\d+) waits for an approval of (plan \d+)/.exec(text)?.slice(1).join(': ');
export const planApprovedIn = (text: string) => /^Approved for (T-\d+: plan \d+)\./.exec(text)?.[1];

export const isCrashNotice = (text: string) => /^T-\d+ is blocked[^]*crashed or was cut off/.test(text);

/** One person's request, their follow-ups and their merge. They see only the forge, and Slack if they ask there. */
export class Story {
  readonly repository: RepositoryView;
  readonly issue: ThreadView | SlackThread;
  readonly asked: string[];
  /** A restored ledger says that it no longer follows the first ticket, so a follow-up gets a second. */
  isForgotten = false;
  /** Times that the person had to lift a block for too many crashes. */
  unblocked = 0;
  /** The commit that was pushed and not yet announced when the ledger was lost. */
  unannounced: string | undefined;
  readonly wantsPlan: boolean;
  /** The plans that people have said `approve` to. */
  readonly approvedPlans = new Set<string>();
  wasPushedUnapproved = false;
  /** The plan whose approval by button a restore may have lost. */
  pressedAgain: string | undefined;
  /** By each follow-up's file, how many answers the worker had posted before it. */
  readonly #answersBefore = new Map<string, number>();
  #onlyAnswered: string[] = [];
  readonly #notes = new Map<string, string[]>();
  readonly #dice: Dice;
  readonly #followUps: Moment[];

  private constructor(
    repository: RepositoryView,
    dice: Dice,
    issue: ThreadView | SlackThread,
    file: string,
    wantsPlan: boolean,
  ) {
    const plans: Moment[][] = [['acknowledged'], ['delivered'], ['delivered'], ['acknowledged', 'delivered']];
    this.issue = issue;
    this.asked = [file];
    this.wantsPlan = wantsPlan;
    this.repository = repository;
    this.#dice = dice;
    this.#followUps = plans[dice.below(plans.length)];
  }

  static async begin(repository: RepositoryView, dice: Dice, number: number, slack?: Slack) {
    const file = `notes/${number}-0.md`;
    const wantsPlan = number % 3 === 2;
    const text = `write ${file}${wantsPlan ? ', and show me a plan first' : ''}`;
    const issue = await (slack
      ? SlackThread.open(slack, repository, 'alice', text)
      : openIssue(repository, 'owner', `@steward-bot ${text}`));
    return new Story(repository, dice, issue, file, wantsPlan);
  }

  get isOnSlack() {
    return this.issue instanceof SlackThread;
  }

  get name() {
    return `${this.repository.repository}${this.isOnSlack ? ' in Slack at ' : '#'}${this.issue.number} (${this.ticket ?? 'no ticket'})`;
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
    // A forgotten ticket's successor was asked for in a comment.
    const { url, number } = this.issue;
    const marks = [`${url} `, this.isOnSlack ? `thread_ts=${number}` : `${url}#`];
    const names = (body: string) => marks.some((mark) => body.includes(mark));
    return this.repository.pulls().filter(({ body }) => names(body));
  }

  get threads() {
    return [this.issue, ...this.pulls];
  }

  get isOver() {
    return this.pulls[0]?.state() === 'merged';
  }

  /** All that workers have written, as the pull request has it. */
  get notes() {
    const head = this.pulls[0]?.head();
    if (head && !this.#notes.has(head))
      this.#notes.set(
        head,
        this.repository.git.run(['ls-tree', '--name-only', head, 'notes/']).match(/.+/g) ?? [],
      );
    return this.#notes.get(head) ?? [];
  }

  /** The files that were asked for and are not on the pull request. */
  get missing() {
    const { notes } = this;
    return this.asked.filter((file) => !notes.includes(file));
  }

  /** Takes the person's next step, if its moment has come. */
  async advance() {
    if (this.isOver || !this.ticket) return;
    if (this.threads.flatMap(saidOn).filter(isCrashNotice).length > this.unblocked) {
      this.unblocked += 1;
      return this.#say(this.issue, 'That was not your doing. Go on.');
    }
    if (this.wantsPlan && this.#followUps[0] !== 'acknowledged') await this.#approve();
    if (this.#followUps[0] !== 'acknowledged' && !this.#isDelivered()) return;
    const moment = this.#followUps.shift();
    if (!moment) return this.repository.as('owner').merge(this.pulls[0]);
    const file = this.asked[0].replace('-0', `-${this.asked.length}`);
    this.asked.push(file);
    const onPull = moment === 'delivered' && this.#dice.percent(70);
    this.#answersBefore.set(file, this.#answers());
    await this.#say(onPull ? this.pulls[0] : this.issue, `Please add ${file} too.`);
  }

  /** Called while the service is down. */
  noteLoss() {
    if (!this.#isAnnounced()) this.unannounced = this.pulls[0]?.head().slice(0, 7);
    this.#onlyAnswered = this.missing.filter(
      (file) => this.#answers() > (this.#answersBefore.get(file) ?? Infinity),
    );
  }

  /**
   * Reads what `status` lists after a restore. On a ticket that is no longer followed, a follow-up that the worker had
   * replied to counts as answered. If it was not pushed yet, the person asks once more. Gives how many were asked for again.
   */
  async readListing(listing: string) {
    // Its successor may have been acknowledged by now.
    this.isForgotten = listing.includes(`\n${this.tickets[0]}, which is no longer followed`);
    // A plan is a ticket's answer to all that it had read.
    const unfinished = this.wantsPlan && this.pulls.length === 0 ? this.missing : this.#onlyAnswered;
    const again = this.isForgotten ? unfinished : [];
    if (again.length > 0) await this.#say(this.issue, `I still need ${again.join(' and ')}.`);
    // Slack keeps no record of a press.
    if (this.isOnSlack && !this.isForgotten && this.pulls.length === 0) {
      this.pressedAgain = [...this.approvedPlans].at(-1);
      this.approvedPlans.delete(this.pressedAgain);
    }
    return again.length;
  }

  /** Says it twice at once, which must count once. */
  async #approve() {
    for (const thread of this.threads) {
      const plan = saidOn(thread).map(planAskedIn).findLast(Boolean);
      if (!plan || this.approvedPlans.has(plan)) continue;
      this.wasPushedUnapproved ||= this.approvedPlans.size === 0 && this.pulls.length > 0;
      if (thread instanceof SlackThread) {
        if (!(await thread.approve())) continue;
      } else for (const word of ['approve', 'Approve.']) await this.#say(thread, `@steward-bot ${word}`);
      this.approvedPlans.add(plan);
    }
  }

  async #say(thread: ThreadView | SlackThread, text: string) {
    await (thread instanceof SlackThread
      ? thread.say(text)
      : this.repository.as('owner').comment(thread, text));
  }

  #answers() {
    return this.threads.flatMap(saidOn).filter((text) => text.startsWith('Answer')).length;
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
