/** No further try can deliver: the base branch is gone from the remote, or the commit from the mirror. */
export class Undeliverable extends Error {
  override readonly name = 'Undeliverable';
  readonly lacks: 'base' | 'commit';

  constructor(lacks: 'base' | 'commit', message: string) {
    super(message);
    this.lacks = lacks;
  }
}
