import { rename, rm, stat, utimes } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Git } from './git.ts';
import { openRepository } from './repository.ts';

/** The directory's own time says when it was last used, so that a restart does not forget. It is set this seldom. */
const STAMP_EVERY_MS = 3_600_000;

/** A bare repository that is made when git is first run in it, and again after it was removed. */
export class LazyRepository {
  readonly git: Git;
  #opened: Promise<unknown> | undefined;
  #removed: Promise<unknown> = Promise.resolve();
  #usedAt = 0;
  #stampedAt = 0;

  constructor(dir: string) {
    this.git = new Git(resolve(dir), () => this.#use());
  }

  /** Removes it unless it was used since then. `forget` is called before anything can use it again. */
  async removeIfIdle(since: number, forget: () => void): Promise<boolean> {
    const { dir } = this.git;
    // A directory that is cut short would have refs to missing objects, so it first loses its name.
    const discarded = `${dir}.discarded`;
    await rm(discarded, { recursive: true, force: true });
    const found = await stat(dir).catch(() => undefined);
    if (!found || Math.max(found.mtimeMs, this.#usedAt) > since) return false;
    forget();
    const renamed = rename(dir, discarded);
    this.#opened = undefined;
    this.#removed = renamed.catch(() => undefined);
    await renamed;
    await rm(discarded, { recursive: true, force: true });
    return true;
  }

  async #use(): Promise<void> {
    const now = (this.#usedAt = Date.now());
    await (this.#opened ??= this.#open());
    if (now - this.#stampedAt < STAMP_EVERY_MS) return;
    this.#stampedAt = now;
    await utimes(this.git.dir, new Date(now), new Date(now));
  }

  async #open(): Promise<void> {
    try {
      await this.#removed;
      await openRepository(this.git.dir);
    } catch (error) {
      this.#opened = undefined;
      throw error;
    }
  }
}
