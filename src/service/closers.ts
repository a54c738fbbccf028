import { messageOf } from '../domain/message-of.ts';

/** A service or a runner that has started. */
export interface Running {
  /** Rejects if it cannot go on, and never resolves. */
  readonly failed: Promise<never>;
}

export interface Closers {
  add(close: () => unknown): void;
  keep<Part extends { close(): unknown }>(opening: Promise<Part>): Promise<Part>;
}

/** Whatever `assemble` sets up is undone, last first, whether it fails half-way or is stopped later. */
export async function assembled<Parts>(
  log: { warn(message: string): void },
  assemble: (closers: Closers) => Promise<Parts>,
): Promise<Parts & { readonly stop: () => Promise<void> }> {
  const closes: (() => unknown)[] = [];
  async function undo(): Promise<void> {
    const report = (error: unknown): void => log.warn(`While stopping: ${messageOf(error)}`);
    for (const close of closes.toReversed()) await Promise.resolve().then(close).catch(report);
  }
  let undoing: Promise<void> | undefined;
  const stop = (): Promise<void> => (undoing ??= undo());
  const closers: Closers = {
    add: (close) => void closes.push(close),
    async keep(opening) {
      const part = await opening;
      closes.push(() => part.close());
      return part;
    },
  };
  try {
    return { ...(await assemble(closers)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
