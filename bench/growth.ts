// Compares what the built service takes for a large input with what it takes for a tenth of it.
import type { Stage } from '../test/support/stage.ts';
import { duration, type Figure, median, type Size, timed, times } from './figure.ts';
import { usageOfProcess } from './processes.ts';

const MOST_TIME = 12;
const MOST_MEMORY = 1.3;
const MEMORY_INTERVAL = 20;

/** Times one part of a story. */
export type Step = <T>(name: string, work: () => Promise<T>) => Promise<T>;

export interface LargeInput {
  /** The size that the target is for. */
  readonly full: number;
  /** As in "a thread of 5000 comments". */
  describe(size: number): string;
  play(size: number, step: Step): Promise<void>;
}

interface Taken {
  readonly steps: Map<string, { time: number; cpu: number }[]>;
  /** The service's highest resident memory, in MiB. */
  memory: number;
}

/** A thousandth shows what a step costs by itself. */
export async function compareGrowth(stage: Stage, { quick }: Size, input: LargeInput): Promise<Figure> {
  const full = quick ? input.full / 10 : input.full;
  const samples = quick ? 1 : 3;
  const small = await playAt(stage, input, full / 1000, samples);
  const tenth = await playAt(stage, input, full / 10, samples);
  const large = await playAt(stage, input, full, samples);

  const steps = [...large.steps.keys()].map((name) => {
    const [time, cpu] = ['time', 'cpu'].map((kind) =>
      [small, tenth, large].map((taken) => median(taken.steps.get(name).map((one) => one[kind]))),
    );
    return { name, time, cpu, ratio: time[2] / time[1] };
  });
  const [steepest] = steps.toSorted((a, b) => b.ratio - a.ratio);
  const growth = large.memory / tenth.memory;
  return {
    title: input.describe(full) + (steps.length > 1 ? `, in the steepest of ${steps.length} steps` : ''),
    measured: `${duration(steepest.time[2])} (${times(steepest.ratio)}) for ${steepest.name}; ${large.memory} MiB (${times(growth)})`,
    baseline: `${duration(steepest.time[1])} and ${tenth.memory} MiB with a tenth`,
    target: `at most ${MOST_TIME}×, memory at most ${MOST_MEMORY}×`,
    met: steepest.ratio <= MOST_TIME && growth <= MOST_MEMORY,
    notes: [
      `With a thousandth, a tenth and all of it, and the service's processor time in brackets:`,
      ...steps.map(
        ({ name, time, cpu }) => `${name} ${time.map(duration).join(', ')} (${cpu.join(', ')} ms);`,
      ),
      `memory ${small.memory}, ${tenth.memory}, ${large.memory} MiB.`,
    ],
  };
}

/** In a new process, since one that has run for longer holds more memory whatever its input. */
async function playAt(stage: Stage, input: LargeInput, size: number, samples: number): Promise<Taken> {
  await stage.steward.settled();
  await stage.steward.stop();
  await stage.steward.start();
  await input.play(Math.ceil(input.full / 1000), (_name, work) => work());
  const taken: Taken = { steps: new Map(), memory: 0 };
  const read = () => {
    const { memory, cpu } = usageOfProcess(stage.steward.pid);
    taken.memory = Math.max(taken.memory, memory);
    return cpu;
  };
  const step: Step = async (name, work) => {
    let result;
    const before = read();
    const time = await timed(async () => (result = await work()));
    taken.steps.set(name, [...(taken.steps.get(name) ?? []), { time, cpu: read() - before }]);
    return result;
  };
  const watch = setInterval(read, MEMORY_INTERVAL);
  try {
    for (let sample = 0; sample < samples; sample++) await input.play(Math.ceil(size), step);
  } finally {
    clearInterval(watch);
  }
  return taken;
}
