/** One row of the table. One without a target is only reported. */
export interface Figure {
  readonly title: string;
  readonly measured: string;
  readonly baseline?: string;
  readonly target?: string;
  readonly met?: boolean;
  /** What else the run showed. */
  readonly notes?: readonly string[];
}

export interface Size {
  /** Small enough to try the benchmark itself. Its figures say little. */
  readonly quick: boolean;
}

/** The size that the targets are for, and one that shows what gives way first. */
export function repositoryCounts({ quick }: Size): [number, number] {
  return quick ? [5, 20] : [100, 1000];
}

/** By nearest rank, so always a value that was seen. */
export function percentile(samples: readonly number[], rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((rank / 100) * samples.length) - 1];
}

export function median(samples: readonly number[]): number {
  return percentile(samples, 50);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function duration(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 2 : 0)} ms`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(2)}×`;
}
