/** Runs one piece of work at a time. New work interrupts the old, and starts when that has ended. */
export class LatestTask {
  #latest: { readonly interrupt: AbortController; readonly ended: Promise<unknown> } | undefined;
  #underWay = 0;

  get isBusy(): boolean {
    return this.#underWay > 0;
  }

  run<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const interrupt = new AbortController();
    const result = this.cancel().then(() => work(AbortSignal.any([signal, interrupt.signal])));
    this.#underWay += 1;
    this.#latest = { interrupt, ended: result.catch(() => undefined).then(() => (this.#underWay -= 1)) };
    return result;
  }

  async cancel(): Promise<void> {
    this.#latest?.interrupt.abort();
    await this.#latest?.ended;
  }
}
