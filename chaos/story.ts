import type { GitHub, ThreadHandle } from '../test/support/github/index.ts';
import type { Dice } from './dice.ts';

type Moment = 'acknowledged' | 'delivered';

/** Steward's replies on a thread, as a person sees them: without the hidden key. */
export const saidOn = (thread: ThreadHandle) =>
  thread.replies().map(({ text }) => text.replace(/^<!--.*?-->\s*/, ''));

/** One person's request, their follow-ups and their merge. They see only GitHub. */
export class Story {
  readonly issue: ThreadHandle;
  readonly asked: string[];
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
    return saidOn(this.issue).filter((text) => text.startsWith('On it'));
  }

  get ticket() {
    return /T-\d+/.exec(this.acknowledgements[0] ?? '')?.[0];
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
    if (this.#followUps[0] !== 'acknowledged' && !this.#isDelivered()) return;
    const moment = this.#followUps.shift();
    if (!moment) return void (await owner.merge(this.pulls[0]));
    const file = this.asked[0].replace('-0', `-${this.asked.length}`);
    this.asked.push(file);
    const onPull = moment === 'delivered' && this.#dice.percent(70);
    await owner.comment(onPull ? this.pulls[0] : this.issue, `Please add ${file} too.`);
  }

  #isDelivered() {
    const head = this.pulls[0]?.head().slice(0, 7);
    const said = this.threads.flatMap(saidOn);
    return head !== undefined && said.some((text) => text.includes(head)) && this.missing.length === 0;
  }
}
