// A tree is marked by its soft limit on resident memory, which Linux does not enforce. Every descendant inherits it,
// even a daemon with an emptied environment. Unlike a process id it is not reused, and reading it shows no secret.
import { createHash } from 'node:crypto';
import { readProc } from './process-tree.ts';

const TREES = 2n ** 20n;
/** In KiB, so every mark is beyond any machine's memory and still fits the limit's 63 bits. */
const LOWEST = 2n ** 52n;

/** The marks of the sandbox with this directory, which are the same after a restart. */
export class Marks {
  readonly #first: bigint;
  #used = 0n;

  constructor(dir: string) {
    this.#first = LOWEST + BigInt(createHash('sha256').update(dir).digest().readUInt32BE()) * TREES;
  }

  next(): bigint {
    return this.#first + (this.#used++ % TREES);
  }

  isOnAnyTree(pid: number): boolean {
    const mark = readMark(pid);
    return mark !== undefined && mark >= this.#first && mark < this.#first + TREES;
  }
}

/** The arguments with which /bin/sh becomes `argv`, marked. Elsewhere than on Linux the limit would count. */
export function withMark(mark: bigint, argv: readonly string[]): string[] {
  const marking = process.platform === 'linux' ? `ulimit -S -m ${mark} 2>/dev/null; ` : '';
  return ['-c', `${marking}exec "$@"`, 'steward', ...argv];
}

export function readMark(pid: number): bigint | undefined {
  const bytes = /^Max resident set +(\d+) /m.exec(readProc(pid, 'limits'))?.[1];
  return bytes === undefined ? undefined : BigInt(bytes) / 1024n;
}
