/** The same try again cannot deliver: the remote lacks the base branch, or the mirror the commit. */
export class Undeliverable extends Error {
  override readonly name: string = 'Undeliverable';
  readonly lacks: 'base' | 'commit';

  constructor(lacks: 'base' | 'commit', message: string) {
    super(message);
    this.lacks = lacks;
  }
}

/** The remote has no branch at all. */
export class EmptyRepository extends Undeliverable {
  override readonly name = 'EmptyRepository';

  constructor(url: string) {
    super('base', `The repository at ${url} has no commit. Push a first one.`);
  }
}

/** The remote has branches, but not the one that the work is cut from. */
export class MissingBranch extends Undeliverable {
  override readonly name = 'MissingBranch';
  readonly branch: string;

  constructor(branch: string, url: string) {
    super('base', `The base branch ${branch} does not exist at ${url}.`);
    this.branch = branch;
  }
}

/** What was handed in can never be taken. The message tells the worker what to do instead. */
export class HandInRefused extends Error {
  override readonly name = 'HandInRefused';
}
