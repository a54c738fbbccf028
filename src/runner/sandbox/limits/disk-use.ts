import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statfs } from 'node:fs/promises';
import { text } from 'node:stream/consumers';

/** A count is followed by a pause of at least this many times its length, and at most that many. */
const SHORTEST_PAUSE = 3;
const LONGEST_PAUSE = 500;

/**
 * The space that some directories take. Counting visits every file, but they cannot have grown by more than their
 * file system has, which one call tells. So they are counted again only when they may have passed a ceiling, and
 * rarely otherwise, since what others free at the same moment hides growth.
 */
export class DiskUse {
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
  const du = spawn('du', ['-skc', '--', ...dirs], {
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [printed] = await Promise.all([text(du.stdout), once(du, 'exit')]);
  const total = /^(\d+)\ttotal$/m.exec(printed)?.[1];
  if (total === undefined)
    throw new Error(`\`du\` could not measure ${dirs.join(', ')} for agent.limits.disk.`);
  return Number(total) * 1024;
}
