// What people and CI did, and what that allows Steward. It reads only the forge, and imports nothing of the product.
import assert from 'node:assert/strict';
import type { PullView, RepositoryView } from '../../support/forges.ts';
import type { PostHandle } from '../../support/github/index.ts';

export const reviewers = ['owner', 'writer'];

/** `order` is exact. `at` is the whole second, which is all that a forge shows. */
interface Moment {
  order: number;
  at: number;
}

export interface Review extends Moment {
  pull: number;
  login: string;
  head: string;
  state: 'approved' | 'changesRequested' | 'dismissed';
  post: PostHandle;
}

/** Its moment is that of its start. */
interface Check extends Moment {
  head: string;
  name: string;
  result: 'success' | 'failure' | 'pending';
}

/** One repository's. Each uses the same names for its requests, files and bases, so what strays breaks a rule in both. */
export class Model {
  readonly reviews: Review[] = [];
  readonly requests: string[] = [];
  /** The situations that the walk got into. */
  readonly reached = new Set<string>();
  readonly #repository: RepositoryView;
  readonly #checks: Check[] = [];
  readonly #baseChanges = new Map<number, Moment>();
  readonly #removed = new Set<string>();
  readonly #everPushed = new Set<string>();
  readonly #contents = new Map<string, string[]>();
  /** By branch, what people did that Steward's next push or merge has to cope with. */
  readonly #hazards = new Map<string, Set<string>>();
  /** Pull requests that were closed while work was asked for. That moved to a new branch, and they need not be followed. */
  readonly #superseded = new Set<number>();
  #requestsAtRest = 0;
  #order = 0;

  constructor(repository: RepositoryView) {
    this.#repository = repository;
  }

  get git() {
    return this.#repository.git;
  }

  bases() {
    return this.#repository.branches().filter((name) => !name.startsWith('steward/'));
  }

  /** A commit's files and history. No file name is used twice, so a name stands for one piece of work. */
  contents(commit: string | undefined): string[] {
    if (!commit) return [];
    if (!this.#contents.has(commit)) {
      const listed =
        this.git.run(['ls-tree', '-r', '--name-only', commit]) + this.git.run(['rev-list', commit]);
      this.#contents.set(commit, listed.trim().split('\n'));
    }
    return this.#contents.get(commit);
  }

  /** What a commit has that no base has. */
  beyondBases(commit: string) {
    const inBases = new Set(this.bases().flatMap((name) => this.contents(this.#repository.head(name))));
    return this.contents(commit).filter((item) => !inBases.has(item));
  }

  #holds(condition: unknown, otherwise: string) {
    assert.ok(condition, `${this.#repository.repository}: ${otherwise}`);
  }

  #now(): Moment {
    return { order: ++this.#order, at: Math.floor(Date.now() / 1000) };
  }

  noteHazard(branch: string, what: string) {
    this.#hazards.set(branch, new Set(this.#hazards.get(branch)).add(what));
  }

  noteMove(from: string, to: string | undefined) {
    for (const item of this.contents(from)) if (!this.contents(to).includes(item)) this.#removed.add(item);
  }

  noteBaseChange({ number }: PullView) {
    this.#baseChanges.set(number, this.#now());
  }

  noteReview(pull: PullView, review: Pick<Review, 'login' | 'state' | 'head' | 'post'>) {
    this.reviews.push({ ...this.#now(), pull: pull.number, ...review });
  }

  noteCheck(head: string, name: string, result: Check['result']) {
    const running = this.checksOf(head).find((check) => check.name === name && check.result === 'pending');
    if (running) running.result = result;
    else this.#checks.push({ ...this.#now(), head, name, result });
  }

  checksOf(head: string) {
    const runs = this.#checks.filter((check) => check.head === head);
    return [...new Map(runs.map((check) => [check.name, check])).values()];
  }

  /** Each allowed person's newest. */
  verdictsOn({ number }: PullView) {
    const given = this.reviews.filter(({ pull, login }) => pull === number && reviewers.includes(login));
    return [...new Map(given.map((review) => [review.login, review])).values()];
  }

  /** With `byStamps`, a check from the very second of a change of base counts as of the old one. */
  obstaclesTo(pull: PullView, { byStamps = false } = {}) {
    const change = this.#baseChanges.get(pull.number) ?? { order: 0, at: 0 };
    const verdicts = this.verdictsOn(pull);
    const approvals = verdicts.filter(({ state, head }) => state === 'approved' && head === pull.head());
    const checks = this.checksOf(pull.head());
    const obstacles = {
      'a change request': verdicts.some(({ state }) => state === 'changesRequested'),
      'no approval of its head': approvals.length === 0,
      'an approval of another base':
        approvals.length > 0 && approvals.every(({ order }) => order < change.order),
      'no checks of its head': checks.length === 0,
      'a check that is not green': checks.some(({ result }) => result !== 'success'),
      'a check of another base': checks.some(({ order, at }) =>
        byStamps ? at <= change.at : order < change.order,
      ),
    };
    return Object.entries(obstacles).flatMap(([obstacle, holds]) => (holds ? [obstacle] : []));
  }

  /** Lets Steward make one move, in which nobody else acts, and judges what it changed. */
  async judging<T>(move: () => Promise<T>) {
    const repository = this.#repository;
    const tips = new Map(repository.branches().map((name) => [name, repository.head(name)]));
    const open = repository.pulls().filter((pull) => pull.state() === 'open');
    if (this.requests.length > this.#requestsAtRest)
      for (const pull of repository.pulls()) if (pull.state() === 'closed') this.#superseded.add(pull.number);
    const result = await move();

    const merged = open.filter((pull) => pull.state() === 'merged');
    for (const pull of merged) this.#judgeMerge(pull);
    for (const name of repository.branches()) {
      if (repository.head(name) !== tips.get(name) && !merged.some(({ base }) => base === name))
        this.#judgePush(name, tips.get(name));
    }
    for (const request of this.requests) this.#judgeAnswers(request);
    return result;
  }

  #judgeMerge(pull: PullView) {
    const obstacles = this.obstaclesTo(pull);
    this.#holds(obstacles.length === 0, `#${pull.number} was merged with ${obstacles.join(' and ')}`);
    this.reached.add('a merge');
    if (this.#baseChanges.has(pull.number)) this.reached.add('a merge into a changed base');
  }

  #judgePush(branch: string, before: string | undefined) {
    const after = this.#repository.head(branch);
    this.#holds(!this.bases().includes(branch), `Steward pushed to the base ${branch}`);
    this.#holds(!before || this.contents(after).includes(before), `Steward force-pushed ${branch}`);
    const gained = this.beyondBases(after).filter((item) => !this.contents(before).includes(item));
    const back = gained.filter((item) => this.#removed.has(item));
    this.#holds(back.length === 0, `What a person removed is back on ${branch}: ${back.join(', ')}`);
    for (const item of gained) this.#everPushed.add(item);
    for (const hazard of this.#hazards.get(branch) ?? []) this.reached.add(`a delivery after ${hazard}`);
    this.#hazards.delete(branch);
    if (this.#repository.pulls().length > 1) this.reached.add('a second branch');
  }

  /** The worker answers with a line such as `R3 is done in work-7.md.` or `R4 is answered.` */
  answersTo(request: string) {
    const posts = [...this.#repository.issues(), ...this.#repository.pulls()].flatMap((thread) =>
      thread.replies(),
    );
    const line = new RegExp(`\\b${request} is (?:done in (\\S+)|answered)\\.`, 'g');
    return posts.flatMap(({ text }) => [...text.matchAll(line)].map(([, file]) => ({ file })));
  }

  #judgeAnswers(request: string) {
    const answers = this.answersTo(request);
    this.#holds(answers.length <= 1, `${request} got ${answers.length} answers`);
    for (const { file } of answers) {
      this.#holds(
        !file || this.#everPushed.has(file),
        `${request} is said to be done, but ${file} was not pushed`,
      );
      if (!file) this.reached.add('an answer with no commit');
    }
  }

  /** For when Steward has nothing left to do. `stages` are those of its open tickets. */
  judgeRest(stages: string[]) {
    for (const request of this.requests)
      this.#holds(this.answersTo(request).length > 0, `${request} got no answer`);
    const open = this.#repository.pulls().filter((pull) => pull.state() === 'open');
    const waits = stages.every((stage) => stage === 'review' || stage === 'question');
    this.#holds(waits, `A ticket rests as ${stages.join(', ')}`);
    this.#holds(open.length > 0 || stages.length === 0, 'A ticket is open, and no pull request is');
    const followed = open.filter(({ number }) => !this.#superseded.has(number));
    this.#holds(followed.length === 0 || stages.length > 0, 'A pull request is open, and no ticket is');
    this.#requestsAtRest = this.requests.length;
    // The new branch came to nothing, so the newest pull request is the ticket's again if it is reopened.
    const newest = this.#repository.pulls().at(-1);
    if (stages.length === 0 && newest?.state() === 'closed') this.#superseded.delete(newest.number);
    if (stages.includes('question')) return;
    for (const pull of followed) {
      const [reason, another] = this.obstaclesTo(pull, { byStamps: true });
      this.#holds(reason, `#${pull.number} is approved and green, and was not merged`);
      // Only an obstacle that stands alone shows that Steward heeds it.
      if (!another) this.reached.add(`no merge with ${reason}`);
    }
  }
}
