/** Runs so many pieces of work at once. A free place goes to the group with the fewest running, and groups take turns. */
export class FairLimit {
  readonly #places: number;
  readonly #running: string[] = [];
  /** In the order of their turns. */
  readonly #waiting = new Map<string, (() => void)[]>();

  constructor(places: number) {
    this.#places = places;
  }

  /** Rejects, with nothing run, if the signal comes while it waits. */
  async run<Result>(group: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    if (!(await this.#turn(group, signal))) signal.throwIfAborted();
    try {
      return await work();
    } finally {
      this.#running.splice(this.#running.indexOf(group), 1);
      this.#fill();
    }
  }

  /** False if it was called off first. */
  #turn(group: string, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const queue = this.#waiting.get(group) ?? [];
      const leave = (): void => {
        queue.splice(queue.indexOf(begin), 1);
        if (queue.length === 0) this.#waiting.delete(group);
        resolve(false);
      };
      const begin = (): void => {
        signal.removeEventListener('abort', leave);
        resolve(true);
      };
      signal.addEventListener('abort', leave, { once: true });
      queue.push(begin);
      this.#waiting.set(group, queue);
      this.#fill();
    });
  }

  #fill(): void {
    const runningOf = (group: string): number => this.#running.filter((each) => each === group).length;
    while (this.#running.length < this.#places) {
      const [next] = [...this.#waiting].sort(([a], [b]) => runningOf(a) - runningOf(b));
      if (!next) return;
      const [group, queue] = next;
      this.#running.push(group);
      queue.shift()?.();
      this.#waiting.delete(group);
      if (queue.length > 0) this.#waiting.set(group, queue);
    }
  }
}
