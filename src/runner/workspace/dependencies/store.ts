import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { removeTree } from '../directories.ts';
import type { PrepareInputs } from './inputs.ts';

export interface StoreBounds {
  /** For all repositories together. */
  readonly bytes: number;
  /** Milliseconds after which a repository starts from nothing, since package managers never drop an old download. */
  readonly life: number;
}

const USUAL_BOUNDS: StoreBounds = { bytes: 10 * 2 ** 30, life: 14 * 24 * 3_600_000 };
const SWEEP_INTERVAL_MS = 3_600_000;
const RECORD = 'entry.json';

const record = z.object({ bytes: z.number(), since: z.number(), savedAt: z.number() });

export interface StoredEntry extends z.infer<typeof record> {
  readonly dir: string;
  /** When it may stand for a run of `prepare`. Not kept over a restart, which may bring other toolchains. */
  readonly result?: { readonly setup: string; readonly inputs: PrepareInputs } | undefined;
}

/** One directory for each repository, replaced whole. No sandbox that runs a repository's code ever sees one. */
export class DependencyStore {
  readonly #dir: string;
  readonly #sandbox: Sandbox;
  readonly #bounds: StoreBounds;
  /** The one that was used longest ago comes first. */
  readonly #entries = new Map<string, StoredEntry>();
  readonly #locks = new Map<string, LimitFunction>();
  readonly #sweep = setInterval(() => void this.#evict().catch(() => undefined), SWEEP_INTERVAL_MS).unref();

  private constructor(dir: string, sandbox: Sandbox, bounds: StoreBounds) {
    this.#dir = dir;
    this.#sandbox = sandbox;
    this.#bounds = bounds;
  }

  /** Drops what is half made, and what was saved before the machine started, which a power cut may have left hollow. */
  static async open(dir: string, sandbox: Sandbox, bounds = USUAL_BOUNDS): Promise<DependencyStore> {
    const store = new DependencyStore(dir, sandbox, bounds);
    const found: [string, StoredEntry][] = [];
    for (const name of await readdir(dir).catch(() => [])) {
      const path = join(dir, name);
      const entry = name.startsWith('.') ? undefined : await readRecord(path);
      if (entry && entry.savedAt > Date.now() - uptime() * 1000) found.push([name, { ...entry, dir: path }]);
      else await removeTree(sandbox, path);
    }
    for (const [name, entry] of found.sort(([, a], [, b]) => a.savedAt - b.savedAt))
      store.#entries.set(name, entry);
    await store.#evict();
    return store;
  }

  /** The entry stays as it is meanwhile. One that cannot be read is dropped, so that the next try does without. */
  read<T>(
    repository: string,
    signal: AbortSignal,
    use: (entry: StoredEntry) => Promise<T>,
  ): Promise<T | undefined> {
    return this.#exclusively(repository, async () => {
      const entry = this.#entries.get(repository);
      if (!entry) return undefined;
      this.#entries.delete(repository);
      this.#entries.set(repository, entry);
      return use(entry).catch(async (error: unknown) => {
        if (!signal.aborted) await this.#drop(repository);
        throw error;
      });
    });
  }

  /** `fill` gets an empty directory and the most that it may take. It gives its size, or nothing if it is too large. */
  async replace(
    repository: string,
    fill: (dir: string, maxBytes: number) => Promise<Pick<StoredEntry, 'bytes' | 'result'> | undefined>,
  ): Promise<void> {
    const fresh = join(this.#dir, `.${randomUUID()}`);
    await mkdir(join(fresh, 'files'), { recursive: true, mode: 0o700 });
    try {
      const filled = await fill(join(fresh, 'files'), this.#bounds.bytes);
      if (!filled) return;
      await this.#exclusively(repository, async () => {
        const savedAt = Date.now();
        const entry = {
          bytes: filled.bytes,
          since: this.#entries.get(repository)?.since ?? savedAt,
          savedAt,
        };
        await writeFile(join(fresh, RECORD), JSON.stringify(entry));
        await this.#drop(repository);
        const dir = join(this.#dir, repository);
        await rename(fresh, dir);
        this.#entries.set(repository, { ...entry, dir, result: filled.result });
      });
    } finally {
      await removeTree(this.#sandbox, fresh);
    }
    await this.#evict();
  }

  close(): void {
    clearInterval(this.#sweep);
  }

  async #evict(): Promise<void> {
    let kept = 0;
    for (const [repository, entry] of [...this.#entries].reverse()) {
      const stays = Date.now() - entry.since < this.#bounds.life && kept + entry.bytes <= this.#bounds.bytes;
      if (stays) kept += entry.bytes;
      else await this.#exclusively(repository, () => this.#drop(repository));
    }
  }

  /** Renamed first, so that a crash leaves no entry with half its files. */
  async #drop(repository: string): Promise<void> {
    this.#entries.delete(repository);
    const old = join(this.#dir, `.${randomUUID()}`);
    await rename(join(this.#dir, repository), old).catch(() => undefined);
    await removeTree(this.#sandbox, old);
  }

  #exclusively<T>(repository: string, work: () => Promise<T>): Promise<T> {
    const lock = this.#locks.get(repository) ?? pLimit(1);
    this.#locks.set(repository, lock);
    return lock(work);
  }
}

/** Where an entry has what was saved, apart from its record. */
export function entryFilesDir({ dir }: StoredEntry): string {
  return join(dir, 'files');
}

function readRecord(dir: string): Promise<z.infer<typeof record> | undefined> {
  return readFile(join(dir, RECORD), 'utf8')
    .then((written) => record.parse(JSON.parse(written)))
    .catch(() => undefined);
}
