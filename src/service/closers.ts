/** Undoes what was set up, last first, whether the start failed half-way or the service is stopping. */
export class Closers {
  readonly #closers: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  add(close: () => unknown): void {
    this.#closers.push(close);
  }

  async keep<Part extends { close(): unknown }>(opening: Promise<Part>): Promise<Part> {
    const part = await opening;
    this.add(() => part.close());
    return part;
  }

  /** One that fails is reported, and does not keep the rest open. */
  close(report: (error: unknown) => void): Promise<void> {
    this.#closing ??= (async () => {
      for (const close of this.#closers.toReversed()) await Promise.resolve().then(close).catch(report);
    })();
    return this.#closing;
  }
}
