import { SourceError } from './source-error.ts';

/** In pauses between writes. */
const timeToEarnOne = 20;
const mostSaved = 30;
const keptForUrgent = 10;

/** An edit must wait, so that replies lose nothing by it. Nothing was asked of the source. */
export class NoSpareWrite extends SourceError {
  readonly wait: number;

  constructor(wait: number) {
    super('Replies go first.', { kind: 'refused' });
    this.wait = wait;
  }
}

/**
 * The share of an account's writes that edits of status comments get: in the long run, a twentieth of what its lane
 * allows. They begin only while the lane is idle and never hold it, so no reply waits for one.
 */
export class SpareWrites {
  readonly #interval: number;
  readonly #isLaneIdle: () => boolean;
  /** When all that has been spent will be earned again. */
  #fullAt = 0;

  constructor(interval: number, isLaneIdle: () => boolean) {
    this.#interval = interval;
    this.#isLaneIdle = isLaneIdle;
  }

  /** Throws a `NoSpareWrite` unless an edit may be made now. */
  check(isUrgent: boolean): void {
    const mayOwe = mostSaved - 1 - (isUrgent ? 0 : keptForUrgent);
    const wait = this.#fullAt - mayOwe * timeToEarnOne * this.#interval - performance.now();
    if (wait > 0 || !this.#isLaneIdle()) throw new NoSpareWrite(Math.max(0, wait));
  }

  spend(isUrgent: boolean): void {
    this.check(isUrgent);
    this.#fullAt = Math.max(this.#fullAt, performance.now()) + timeToEarnOne * this.#interval;
  }
}
