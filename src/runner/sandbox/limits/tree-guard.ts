import type { PassedLimit } from '../../../domain/turn.ts';
import type { Census } from './census.ts';
import type { TreeCgroup } from './cgroup.ts';
import type { Writer } from './disk-watch.ts';
import { formatLimit, type LimitName, LOOK_INTERVAL_MS, type ResourceLimits } from './limits.ts';
import { asFirstToBeKilled, WatchedTree } from './watched-tree.ts';

export interface GuardedTree {
  readonly census: Census;
  /** Returns when it is dead. */
  kill(): Promise<void>;
}

/** A tree's place among those whose directories are counted. */
interface DiskShare {
  join(): Promise<void>;
  leave(endedByItself: boolean): Promise<void>;
}

/** Ends one process tree when it passes a limit, and says which. */
export class TreeGuard implements Writer {
  readonly overLimit: Promise<PassedLimit>;
  readonly #limits: ResourceLimits;
  readonly #cgroup: TreeCgroup | undefined;
  readonly #disk: DiskShare;
  #announce: (exceeded: PassedLimit) => void = () => undefined;
  #tree: GuardedTree | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isReleased = false;

  constructor(limits: ResourceLimits, cgroup: TreeCgroup | undefined, disk: DiskShare) {
    this.#limits = limits;
    this.#cgroup = cgroup;
    this.#disk = disk;
    this.overLimit = new Promise((resolve) => (this.#announce = resolve));
  }

  /** The command to start in place of `argv`. */
  wrap(argv: readonly string[]): readonly string[] {
    return this.#cgroup?.wrap(argv) ?? (this.#limits.memory < Infinity ? asFirstToBeKilled(argv) : argv);
  }

  watch(tree: GuardedTree): void {
    this.#tree = tree;
    if (Math.min(this.#limits.memory, this.#limits.processes) === Infinity) return;
    const gauge = this.#cgroup ?? new WatchedTree(tree.census, this.#limits);
    const look = async (): Promise<void> => {
      const limit = await gauge.exceeded();
      if (limit) await this.#endFor(limit);
      else this.#timer?.refresh();
    };
    // It fails only when the service has run out of file descriptors.
    this.#timer = setTimeout(() => void look().catch(() => this.#timer?.refresh()), LOOK_INTERVAL_MS).unref();
  }

  bytesWritten(): number {
    return this.#tree?.census.bytesWritten() ?? 0;
  }

  async end(): Promise<void> {
    if (this.#tree) await this.#endFor('disk');
  }

  /** A frozen tree cannot grow, so nothing looks at it. */
  async rest(): Promise<void> {
    this.#stopLooking();
    await this.#disk.leave(false);
  }

  /** To be awaited before the tree starts, or runs again. */
  async resume(): Promise<void> {
    if (this.#isReleased) return;
    if (this.#tree) this.watch(this.#tree);
    await this.#disk.join();
  }

  /** Once the tree is dead, or has failed to start. The kernel may have ended it since the last look. */
  async release(endedByItself = false): Promise<void> {
    this.#isReleased = true;
    this.#stopLooking();
    const limit = await this.#cgroup?.exceeded();
    if (limit) await this.#endFor(limit);
    await Promise.all([this.#cgroup?.close(), this.#disk.leave(endedByItself)]);
  }

  #stopLooking(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #endFor(limit: LimitName): Promise<void> {
    this.#announce({ limit, allowed: formatLimit(this.#limits, limit) });
    await this.#tree?.kill();
  }
}
