import { existsSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** With less than this, git and agents fail on their first writes. */
const LEAST_ROOM = 16 * 2 ** 20;
const LOOK_INTERVAL_MS = 1000;

/** A full disk is no fault of a ticket's, so its work waits for room in place of using up its retries. */
export class DiskRoom {
  readonly #freeBytes: () => number;

  constructor(freeBytes: () => number) {
    this.#freeBytes = freeBytes;
  }

  static of(dir: string): DiskRoom {
    return new DiskRoom(() => {
      // A directory that was removed is made again by the work, and some file systems state no size at all.
      if (!existsSync(dir)) return Infinity;
      const { blocks, bavail, bsize } = statfsSync(dir);
      return blocks === 0 ? Infinity : bavail * bsize;
    });
  }

  get isFull(): boolean {
    return this.#freeBytes() < LEAST_ROOM;
  }

  /** With room, the work begins within this call, so it keeps its order with the calls that follow. */
  async once<Result>(waiting: RoomWait, work: () => Promise<Result>): Promise<Result> {
    if (this.isFull) waiting.onWait();
    while (this.isFull) await sleep(LOOK_INTERVAL_MS, undefined, { signal: waiting.signal });
    return work();
  }

  /** For work that is safe to repeat. It is done again if it fails and leaves the disk full. */
  async repeating<Result>(
    waiting: RoomWait,
    work: () => Promise<Result>,
    hasPassed: (result: Result) => boolean,
  ): Promise<Result> {
    for (;;) {
      try {
        const result = await this.once(waiting, work);
        if (hasPassed(result) || !this.isFull) return result;
      } catch (error) {
        if (waiting.signal.aborted || !this.isFull) throw error;
      }
    }
  }
}

export interface RoomWait {
  readonly signal: AbortSignal;
  readonly onWait: () => void;
}
