import { liveProcesses, membersAmong, processIds, readProc, type LiveProcess } from '../process-tree.ts';

/** Process ids are used again, so which are strangers is forgotten after this many looks. */
const LOOKS_REMEMBERED = 120;

/** Finds one tree's processes again and again, without reading about any process twice. */
export class Census {
  readonly root: number;
  readonly #isMarked: (pid: number) => boolean;
  #members = new Map<number, LiveProcess>();
  #strangers = new Set<number>();
  #looks = 0;

  constructor(root: number, isMarked: (pid: number) => boolean) {
    this.root = root;
    this.#isMarked = isMarked;
  }

  members(): LiveProcess[] {
    if (++this.#looks % LOOKS_REMEMBERED === 0) this.#strangers.clear();
    const all = processIds();
    const unknown = all.filter((pid) => !this.#members.has(pid) && !this.#strangers.has(pid));
    const live = [
      ...all.flatMap((pid) => this.#members.get(pid) ?? []),
      ...liveProcesses(this.#isMarked, unknown),
    ];
    const found = new Set(membersAmong(live, [this.root]).pids);
    // Marked, so that each stays a member when its parent has gone.
    this.#members = new Map(
      live.filter(({ pid }) => found.has(pid)).map((one) => [one.pid, { ...one, marked: true }]),
    );
    this.#strangers = new Set(all.filter((pid) => !this.#members.has(pid)));
    return [...this.#members.values()];
  }

  /** Linux adds what an ended process wrote to its parent's count. */
  bytesWritten(): number {
    return sum(this.members().map(({ pid }) => sumFields(readProc(pid, 'io'), 'write_bytes')));
  }
}

/** From a file of /proc with lines such as `Threads: 7`. */
export function sumFields(file: string, ...names: string[]): number {
  return sum(names.map((name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(file)?.[1] ?? 0)));
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, next) => total + next, 0);
}
