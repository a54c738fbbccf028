import type { Cap, ModelFault } from './usage.ts';

/** How a turn ended, as the runner saw it. */
export type TurnEnding =
  /** The agent ended it by itself. */
  | { readonly kind: 'finished' }
  /** Cancelled so that a message which has waited too long can be read. */
  | { readonly kind: 'cutShort' }
  /** The agent's process, its runner or its activity died. */
  | { readonly kind: 'interrupted' }
  /** The directory is missing or half made. */
  | { readonly kind: 'unprepared' }
  /** After a `PassingFailure`. */
  | { readonly kind: 'putOff'; readonly reason: string }
  /** Control gave no brief: Steward is paused, or the turn is no longer wanted. */
  | { readonly kind: 'refused' }
  | { readonly kind: 'overBudget'; readonly budget: 'turn' | 'silence' }
  | { readonly kind: 'capped'; readonly cap: Cap }
  /** `wasAnswered`: the model had called a tool in this turn before it failed. */
  | { readonly kind: 'modelFailed'; readonly fault: ModelFault; readonly wasAnswered: boolean }
  | ({ readonly kind: 'overLimit' } & PassedLimit)
  | { readonly kind: 'failed'; readonly transient: boolean; readonly reason: string };

/** One of `agent.limits`. */
export interface PassedLimit {
  readonly limit: 'memory' | 'processes' | 'disk';
  /** The limit as people read it, such as `8GB`. */
  readonly allowed: string;
}

export interface TurnResult {
  readonly ending: TurnEnding;
  /** The inputs that reached the agent, in its prompt or by steering. */
  readonly read: readonly string[];
}

/** How a command of the operator's (`prepare`, `check`) or a job ended. */
export interface CommandResult {
  readonly passed: boolean;
  /** The end of what it printed, with a last line that says so if it ran out of time. */
  readonly output: string;
}
