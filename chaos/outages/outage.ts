import type { ScriptedTurn } from '../../test/support/agent/index.ts';

/** Something that Steward needs fails for a while. It begins in the middle of a turn. */
export interface Outage {
  /** For the report, which counts them. */
  readonly title: string;
  /** In milliseconds. It goes on until each of its effects has shown. */
  readonly lasts: number;
  fits?(turn: ScriptedTurn): boolean;
  begin(turn: ScriptedTurn): unknown;
  /** How often each of its effects has been seen. */
  effects(): Record<string, number> | Promise<Record<string, number>>;
  end(): unknown;
}

/** Gives a count of what the log says from now on. */
export function countFromNow(log: () => string, words: RegExp) {
  const start = log().length;
  return () =>
    log()
      .slice(start)
      .split('\n')
      .filter((line) => words.test(line)).length;
}
