import { messageOf } from '../../../domain/message-of.ts';
import type { SandboxOptions } from '../sandbox.ts';
import { divideCgroup, TreeCgroup } from './cgroup.ts';
import { DiskWatch } from './disk-watch.ts';
import { type LimitMeans, recordHolding } from './holding.ts';
import { NO_LIMITS, type ResourceLimits } from './limits.ts';
import { TreeGuard } from './tree-guard.ts';
import { withForkCeiling } from './watched-tree.ts';

/** Holds the trees of one sandbox to `agent.limits`. */
export class Limiter {
  readonly #limits: ResourceLimits;
  readonly #cgroup: string | undefined;
  readonly #disks = new Set<DiskWatch>();

  private constructor(limits: ResourceLimits, cgroup: string | undefined) {
    this.#limits = limits;
    this.#cgroup = cgroup;
  }

  static async open({ kind, dir, limits = NO_LIMITS, cgroup }: SandboxOptions): Promise<Limiter> {
    let holding: LimitMeans = { cgroup, isConfined: kind !== 'none' };
    try {
      if (cgroup !== undefined) await divideCgroup(cgroup);
    } catch (error) {
      holding = { ...holding, cgroup: undefined, fault: messageOf(error) };
    }
    await recordHolding(dir, holding);
    return new Limiter(limits, holding.cgroup);
  }

  /** For the command that runs inside a user namespace of its own. */
  inside(argv: readonly string[]): readonly string[] {
    return this.#cgroup === undefined ? withForkCeiling(argv, this.#limits) : argv;
  }

  /** `dirs` are those whose size is limited. */
  async guard(dirs: readonly string[]): Promise<TreeGuard> {
    const cgroup =
      this.#cgroup === undefined ? undefined : await TreeCgroup.create(this.#cgroup, this.#limits);
    let disk: DiskWatch | undefined;
    const guard: TreeGuard = new TreeGuard(this.#limits, cgroup, {
      join: async () => (disk = this.#diskWatch(dirs))?.add(guard, dirs),
      leave: async (endedByItself) => {
        const left = disk;
        disk = undefined;
        await left?.remove(guard, endedByItself);
        if (!left?.isIdle) return;
        left.close();
        this.#disks.delete(left);
      },
    });
    await guard.resume().catch(async (error: unknown) => {
      await guard.release();
      throw error;
    });
    return guard;
  }

  #diskWatch(dirs: readonly string[]): DiskWatch | undefined {
    if (dirs.length === 0 || this.#limits.disk === Infinity) return undefined;
    const disk = [...this.#disks].find((other) => other.coversAny(dirs)) ?? new DiskWatch(this.#limits.disk);
    this.#disks.add(disk);
    return disk;
  }
}
