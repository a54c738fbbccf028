import { awaitNewStamp, passTime } from '../../support/clock.ts';
import type { PullView, RepositoryView, TestForge } from '../../support/forges.ts';
import type { Chance } from './chance.ts';
import { type Model, reviewers } from './model.ts';

/** Both people and the worker write this file, which makes conflicts. */
export const contested = 'README.md';
const workflows = ['test', 'lint'];

/** `act` says what it did, or gives nothing if it cannot be done now. */
interface Action {
  weight: number;
  act(): Promise<string | undefined>;
}

/** All that people and CI may do. Each action tells the model. */
export class People {
  readonly #forge: TestForge;
  readonly #repository: RepositoryView;
  readonly #model: Model;
  readonly #chance: Chance;
  #names = 0;

  constructor(forge: TestForge, repository: RepositoryView, model: Model, chance: Chance) {
    this.#forge = forge;
    this.#repository = repository;
    this.#model = model;
    this.#chance = chance;
  }

  get #owner() {
    return this.#repository.as('owner');
  }

  #pulls(state: 'open' | 'closed') {
    return this.#repository.pulls().filter((pull) => pull.state() === state);
  }

  async begin() {
    await this.#owner.createBranch('release');
    await this.#owner.openIssue(this.#request());
  }

  /** `isWorking` says that Steward has moves left, which is when a change of the branch or its state does harm. */
  async act(isWorking: boolean): Promise<string> {
    const pull = this.#pulls('open').at(-1);
    const actions = [...this.#anyTime(pull, isWorking), ...(pull ? this.#onOpen(pull, isWorking) : [])];
    for (;;) {
      const done = await this.#chance.weighted(actions).act().catch(unlessRefused);
      if (done) return done;
    }
  }

  async closeAll() {
    for (const pull of this.#pulls('open')) await this.#owner.close(pull);
  }

  #anyTime(pull: PullView | undefined, isWorking: boolean): Action[] {
    const base = pull?.base ?? this.#repository.defaultBranch;
    return [
      { weight: isWorking ? 2 : 10, act: () => this.#ask() },
      { weight: 2, act: () => this.#push(base, this.#chance.oneIn(2)) },
      { weight: isWorking ? 3 : 1, act: () => this.#forcePushBase(base) },
      { weight: 1, act: () => this.#rename(base) },
      { weight: pull ? 0 : 14, act: () => this.#reopen() },
    ];
  }

  #onOpen(pull: PullView, isWorking: boolean): Action[] {
    const chance = this.#chance;
    return [
      { weight: 2, act: () => this.#push(pull.branch, false) },
      { weight: isWorking ? 8 : 4, act: () => this.#forcePush(pull) },
      { weight: 1, act: () => this.#deleteFile(pull) },
      { weight: 2, act: () => this.#retarget(pull) },
      { weight: 3, act: () => this.#owner.close(pull).then(() => `close #${pull.number}`) },
      { weight: 2, act: () => this.#review(pull, chance.pick([...reviewers, 'outsider']), 'approved') },
      { weight: 1, act: () => this.#review(pull, chance.pick(reviewers), 'changesRequested') },
      { weight: 2, act: () => this.#dismiss(pull) },
      { weight: 2, act: () => this.#check(pull, chance.pick(['success', 'failure', 'pending'] as const)) },
      { weight: isWorking ? 2 : 16, act: () => this.#makeMergeable(pull) },
    ];
  }

  #request() {
    const request = `R${this.#model.requests.length + 1}`;
    this.#model.requests.push(request);
    return `@steward-bot please see to ${request}`;
  }

  #newFile() {
    return { [`person-${++this.#names}.md`]: `Person ${this.#names}\n` };
  }

  async #ask() {
    const thread = this.#chance.pick([...this.#repository.issues(), ...this.#repository.pulls().slice(-1)]);
    await this.#owner.comment(thread, this.#request());
    return `ask for ${this.#model.requests.at(-1)} on #${thread.number}`;
  }

  async #push(branch: string, conflicts: boolean) {
    const files = { ...this.#newFile(), ...(conflicts && { [contested]: `Person ${this.#names}\n` }) };
    await this.#owner.push(branch, files);
    this.#model.noteHazard(branch, "a person's push");
    return `push ${Object.keys(files).join(' and ')} to ${branch}`;
  }

  async #deleteFile({ branch }: PullView) {
    const before = this.#repository.head(branch);
    const files = this.#model.beyondBases(before).filter((item) => item.endsWith('.md'));
    if (files.length < 2) return undefined;
    const file = this.#chance.pick(files);
    this.#model.noteMove(before, await this.#owner.push(branch, { [file]: null }));
    return `delete ${file} on ${branch}`;
  }

  /** Drops the last commit, replaces it, or starts again from the base with all files but one. */
  async #forcePush({ branch, base }: PullView) {
    const before = this.#repository.head(branch);
    const parent = this.#model.git.resolve(`${before}^`);
    const how = this.#chance.pick(['drop', 'replace', 'squash']);
    if (how === 'drop') {
      if (this.#model.beyondBases(parent).length === 0) return undefined;
      await this.#owner.forcePush(branch, parent);
    } else if (how === 'replace') {
      await this.#owner.push(branch, this.#newFile(), { from: parent });
    } else {
      const kept = this.#model.beyondBases(before).filter((item) => item.endsWith('.md'));
      const files = Object.fromEntries(
        kept.slice(0, -1).map((file) => [file, this.#repository.file(before, file)]),
      );
      await this.#owner.push(branch, { ...files, ...this.#newFile() }, { from: base });
    }
    this.#model.noteMove(before, this.#repository.head(branch));
    this.#model.noteHazard(branch, 'a force-push');
    return `force-push ${branch} (${how})`;
  }

  async #forcePushBase(base: string) {
    const before = this.#repository.head(base);
    const parent = this.#model.git.resolve(`${before}^`);
    if (!parent) return undefined;
    await this.#owner.forcePush(base, parent);
    this.#model.noteMove(before, parent);
    // Gitea keeps no record of it, which its page of the manual says.
    const moved =
      this.#forge.title === 'Gitea' ? [] : this.#pulls('open').filter((pull) => pull.base === base);
    for (const pull of moved) this.#model.noteBaseChange(pull);
    return `force-push the last commit off ${base}`;
  }

  async #retarget(pull: PullView) {
    const base = this.#model.bases().find((name) => name !== pull.base);
    await this.#owner.retarget(pull, base);
    this.#model.noteBaseChange(pull);
    this.#model.noteHazard(pull.branch, 'a retargeting');
    await awaitNewStamp();
    return `retarget #${pull.number} to ${base}`;
  }

  async #rename(base: string) {
    const name = `${base.split('-')[0]}-${++this.#names}`;
    await this.#owner.renameBranch(base, name);
    for (const { branch } of this.#pulls('open')) this.#model.noteHazard(branch, 'a renaming');
    return `rename ${base} to ${name}`;
  }

  async #reopen() {
    const pull = this.#pulls('closed').at(-1);
    if (!pull) return undefined;
    await this.#owner.reopen(pull);
    this.#model.noteHazard(pull.branch, 'a reopening');
    return `reopen #${pull.number}`;
  }

  async #review(pull: PullView, login: string, state: 'approved' | 'changesRequested') {
    const review =
      state === 'approved' ? { verdict: 'APPROVE' } : { verdict: 'REQUEST_CHANGES', text: this.#request() };
    const post = await this.#repository.as(login).review(pull, review as { verdict: 'APPROVE' });
    this.#model.noteReview(pull, { login, state, head: pull.head(), post });
    const asks = state === 'approved' ? 'approves' : `requests the change ${this.#model.requests.at(-1)} on`;
    return `${login} ${asks} #${pull.number}`;
  }

  async #dismiss(pull: PullView) {
    const standing = this.#model.verdictsOn(pull).filter(({ state }) => state !== 'dismissed');
    if (standing.length === 0) return undefined;
    const review = this.#chance.pick(standing);
    await this.#owner.dismissReview(review.post);
    review.state = 'dismissed';
    return `dismiss the review of ${review.login} on #${pull.number}`;
  }

  /** Both workflows call their job `build`. */
  async #check(
    pull: PullView,
    result: 'success' | 'failure' | 'pending',
    workflow = this.#chance.pick(workflows),
  ) {
    await this.#repository.ci(pull.head(), 'build', result, { workflow, event: 'pull_request' });
    this.#model.noteCheck(pull.head(), workflow, result);
    return `${workflow} is ${result} on #${pull.number}`;
  }

  /**
   * Single steps seldom line up all that a merge needs. This does, and then mostly spoils one thing, or renews only
   * half after a retargeting: a fault in the merge rule shows only when all its other conditions hold.
   */
  async #makeMergeable(pull: PullView) {
    const chance = this.#chance;
    const approve = async () => {
      const objectors = this.#model.verdictsOn(pull).filter(({ state }) => state === 'changesRequested');
      const logins = objectors.length > 0 ? objectors.map(({ login }) => login) : [chance.pick(reviewers)];
      return this.#inOrder(logins.map((login) => () => this.#review(pull, login, 'approved')));
    };
    const pass = () =>
      this.#inOrder(workflows.map((workflow) => () => this.#check(pull, 'success', workflow)));
    const retarget = () => this.#retarget(pull).catch(unlessRefused);
    const push = () => this.#push(pull.branch, false);
    const afterwards = chance.pick([
      [],
      [],
      [retarget, approve],
      [retarget, pass],
      [push, chance.pick([approve, pass])],
      [() => this.#dismiss(pull)],
      [() => this.#check(pull, chance.pick(['failure', 'pending'] as const))],
      [() => this.#rename(pull.base)],
    ]);
    return this.#inOrder([approve, pass, ...afterwards]);
  }

  async #inOrder(actions: Action['act'][]) {
    const done = [];
    for (const act of actions) {
      done.push(await act());
      await this.#forge.settled();
      passTime(1000);
    }
    return done.filter(Boolean).join('; ');
  }
}

/** The forge knows what is legal, such as which pull requests can be reopened. */
function unlessRefused(error: Error): undefined {
  if (!/ gave (409|412|422) /.test(error.message)) throw error;
}
