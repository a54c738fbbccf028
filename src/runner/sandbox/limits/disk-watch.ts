import { statfs } from 'node:fs/promises';
import pLimit from 'p-limit';
import { runProgram } from '../../../platforms/run-program.ts';
import { LOOK_INTERVAL_MS } from './limits.ts';

/** Work that starts above the limit must be able to delete, and an agent writes its session as it does. */
const LEAST_LEEWAY = 8 * 2 ** 20;
const LEEWAY_SHARE = 0.05;

export interface Writer {
  bytesWritten(): number;
  /** Ends it for passing the limit. */
  end(): Promise<void>;
}

/** Holds to one limit the directories that a turn and its ticket's jobs share. */
export class DiskWatch {
  readonly #limit: number;
  readonly #use = new DiskUse();
  /** With what each had written when the directories were last seen to fit. */
  readonly #writers = new Map<Writer, number>();
  readonly #oneAtATime = pLimit(1);
  readonly #timer: NodeJS.Timeout;
  #ceiling: number;

  constructor(limit: number) {
    this.#limit = limit;
    this.#ceiling = limit;
    this.#timer = setInterval(() => {
      if (this.#oneAtATime.activeCount === 0) void this.#look();
    }, LOOK_INTERVAL_MS).unref();
  }

  get isIdle(): boolean {
    return this.#writers.size === 0;
  }

  coversAny(dirs: readonly string[]): boolean {
    return dirs.some((dir) => this.#use.dirs.has(dir));
  }

  /** To be awaited before the writer starts, so that nothing it writes is taken as having been there. */
  async add(writer: Writer, dirs: readonly string[]): Promise<void> {
    this.#writers.set(writer, 0);
    const areKnown = dirs.every((dir) => this.#use.dirs.has(dir));
    for (const dir of dirs) this.#use.dirs.add(dir);
    await this.#oneAtATime(async () => {
      if (areKnown) return;
      await this.#use.count();
      this.#setCeiling();
    });
  }

  /** A writer that ended by itself between two looks may have passed the limit too. */
  async remove(writer: Writer, endedByItself: boolean): Promise<void> {
    if (endedByItself) await this.#look(writer);
    this.#writers.delete(writer);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  /** A look that fails, as when no process can be started just then, is made up for by the next. */
  #look(leaving?: Writer): Promise<void> {
    return this.#oneAtATime(async () => {
      const before = this.#use.bytes;
      await (leaving ? this.#use.count() : this.#use.refresh(this.#ceiling));
      if (this.#use.bytes > this.#ceiling) return this.#endWriters(leaving);
      if (this.#use.bytes === before || this.#use.bytes > this.#limit) return;
      this.#ceiling = this.#limit;
      for (const writer of this.#writers.keys()) this.#writers.set(writer, writer.bytesWritten());
    }).catch(() => undefined);
  }

  /** Only the one that wrote most, unless they were above the limit already: new jobs could then add without end. */
  async #endWriters(leaving: Writer | undefined): Promise<void> {
    const writers = [...this.#writers]
      .map(([writer, earlier]) => ({ writer, wrote: writer.bytesWritten() - earlier }))
      .sort((a, b) => a.wrote - b.wrote);
    const most = writers.at(-1);
    // What a dead tree wrote is no longer known, so it is taken to be all that the living do not account for.
    const isExplained = most !== undefined && most.wrote >= this.#use.bytes - this.#ceiling;
    const culprit = isExplained ? most.writer : (leaving ?? most?.writer);
    const ended = [...this.#writers.keys()].filter((one) => one === culprit || this.#ceiling > this.#limit);
    await Promise.all(ended.map((writer) => writer.end()));
    await this.#use.count();
    this.#setCeiling();
  }

  #setCeiling(): void {
    const { bytes } = this.#use;
    const leeway = Math.max(LEAST_LEEWAY, LEEWAY_SHARE * this.#limit);
    this.#ceiling = bytes > this.#limit ? bytes + leeway : this.#limit;
  }
}

/** A count is followed by a pause of at least this many times its length, and at most that many. */
const SHORTEST_PAUSE = 3;
const LONGEST_PAUSE = 500;

/**
 * The space that some directories take. Counting visits every file, but they cannot have grown by more than their
 * file system has, which one call tells. So they are counted again only when they may have passed a ceiling, and
 * rarely otherwise, since what others free at the same moment hides growth.
 */
class DiskUse {
  readonly dirs = new Set<string>();
  /** As of the last count. */
  bytes = 0;
  #growth = 0;
  #fileSystemUsed = 0;
  #counted = { at: 0, took: 0 };

  async count(): Promise<void> {
    const began = performance.now();
    await this.#noteGrowth();
    this.#growth = 0;
    this.bytes = await countBytes([...this.dirs]);
    this.#counted = { at: performance.now(), took: performance.now() - began };
  }

  /** Counts again if that is due. */
  async refresh(ceiling: number): Promise<void> {
    await this.#noteGrowth();
    const { at, took } = this.#counted;
    const paused = (performance.now() - at) / took;
    const mayBeOver = this.bytes + this.#growth > ceiling;
    if (paused > (mayBeOver ? SHORTEST_PAUSE : LONGEST_PAUSE)) await this.count();
  }

  async #noteGrowth(): Promise<void> {
    const [dir = '/'] = this.dirs;
    const { blocks, bfree, bsize } = await statfs(dir);
    const used = (blocks - bfree) * bsize;
    this.#growth += Math.max(0, used - this.#fileSystemUsed);
    this.#fileSystemUsed = used;
  }
}

/** `du` follows no link, and counts a file with several names once. It fails when a file vanishes, but goes on. */
async function countBytes(dirs: readonly string[]): Promise<number> {
  let printed = '';
  await runProgram({
    argv: ['du', '-skc', '--', ...dirs],
    cwd: '/',
    env: { PATH: process.env.PATH ?? '/usr/bin:/bin' },
    stdout: (chunk) => (printed += chunk.toString()),
  });
  const total = /^(\d+)\ttotal$/m.exec(printed)?.[1];
  if (total === undefined)
    throw new Error(`\`du\` could not measure ${dirs.join(', ')} for agent.limits.disk.`);
  return Number(total) * 1024;
}
