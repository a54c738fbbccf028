/**
 * Lengths of time, in a form that can be added up and still gives percentiles. Each is counted in a class that is a
 * tenth wider than the one below, as `[count, sum of milliseconds]`.
 */
export type Durations = Record<number, [number, number]>;

/** In seconds. Null where nothing was measured. */
export interface DurationSummary {
  readonly count: number;
  readonly median: number | null;
  readonly p90: number | null;
}

const growth = Math.log(1.1);

/** Two clocks took part, so a length can be less than nothing. That counts as none. */
export function oneDuration(milliseconds: number | undefined): Durations {
  if (milliseconds === undefined) return {};
  const length = Math.max(0, Math.round(milliseconds));
  return { [Math.floor(Math.log(1 + length / 100) / growth)]: [1, length] };
}

export function addDurations(sum: Durations, part: Durations, sign: 1 | -1): void {
  for (const [key, [count, total]] of Object.entries(part)) {
    const index = Number(key);
    const [countBefore, totalBefore] = sum[index] ?? [0, 0];
    const after: [number, number] = [countBefore + sign * count, totalBefore + sign * total];
    // In a difference of two tallies, a length may have changed within its class.
    if (after[0] === 0 && after[1] === 0) Reflect.deleteProperty(sum, index);
    else sum[index] = after;
  }
}

export function summariseDurations(durations: Durations): DurationSummary {
  // Whole numbers as keys come in rising order.
  const classes = Object.values(durations);
  const count = classes.reduce((sum, [members]) => sum + members, 0);
  if (count === 0) return { count, median: null, p90: null };
  function atRank(rank: number): number {
    let below = 0;
    const [members, total] = classes.find(([size]) => (below += size) >= rank) ?? [1, 0];
    return total / members;
  }
  const median = (atRank(Math.ceil(count / 2)) + atRank(Math.floor(count / 2) + 1)) / 2;
  const p90 = atRank(Math.ceil((count * 9) / 10));
  return { count, median: Math.round(median) / 1000, p90: Math.round(p90) / 1000 };
}
