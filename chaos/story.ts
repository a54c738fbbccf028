import type { RepositoryView, ThreadView } from '../test/support/forges.ts';
import type { Dice } from './dice.ts';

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

/** One person's request, their follow-ups and their merge. They see only the forge. */
export class Story {
  readonly repository: RepositoryView;
  readonly issue: ThreadView;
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
  readonly #comments = new Map<string, number>();
  #onlyAnswered: string[] = [];
  readonly #notes = new Map<string, string[]>();
  readonly #dice: Dice;
  readonly #followUps: Moment[];

  private constructor(
    repository: RepositoryView,
    dice: Dice,
    issue: ThreadView,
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

  static async begin(repository: RepositoryView, dice: Dice, number: number) {
    const file = `notes/${number}-0.md`;
    const wantsPlan = number % 3 === 2;
    return new Story(
      repository,
      dice,
      await openIssue(
        repository,
        'owner',
        `@steward-bot write ${file}${wantsPlan ? ', and show me a plan first' : ''}`,
      ),
      file,
      wantsPlan,
    );
  }

  get name() {
    return `${this.repository.repository}#${this.issue.number} (${this.ticket ?? 'no ticket'})`;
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
    const names = (body: string) => [' ', '#'].some((end) => body.includes(this.issue.url + end));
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
    const owner = this.repository.as('owner');
    if (this.threads.flatMap(saidOn).filter(isCrashNotice).length > this.unblocked) {
      this.unblocked += 1;
      return void (await owner.comment(this.issue, 'That was not your doing. Go on.'));
    }
    if (this.wantsPlan && this.#followUps[0] !== 'acknowledged') await this.#approve();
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
    // A plan is a ticket's answer to all that it had read.
    const unfinished = this.wantsPlan && this.pulls.length === 0 ? this.missing : this.#onlyAnswered;
    const again = this.isForgotten ? unfinished : [];
    if (again.length > 0)
      await this.repository.as('owner').comment(this.issue, `I still need ${again.join(' and ')}.`);
    return again.length;
  }

  /** Says it twice at once, which must count once. */
  async #approve() {
    for (const thread of this.threads) {
      const plan = saidOn(thread).map(planAskedIn).findLast(Boolean);
      if (!plan || this.approvedPlans.has(plan)) continue;
      this.wasPushedUnapproved ||= this.approvedPlans.size === 0 && this.pulls.length > 0;
      this.approvedPlans.add(plan);
      for (const word of ['approve', 'Approve.'])
        await this.repository.as('owner').comment(thread, `@steward-bot ${word}`);
    }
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
