import type { CommandResult, TurnResult } from '../domain/turn.ts';
import type { Gateway } from '../gateway/index.ts';
import type { AgentSettings } from './agent/profile.ts';
import type { ControlApi, ModelChoice, Terms, TurnId } from './control-api.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import type { WarmLimits } from './warm-agents.ts';
import type { CommandAccess } from './workspace/index.ts';

/** What control asks of a runner, through activities. Each call is safe to repeat. */
export interface Runner {
  /** Starts a warm agent for a ticket that may be about to open, if it keeps any. No activity calls it. */
  readonly warmUp: ((ticket: string, terms: Terms) => Promise<void>) | undefined;
  /** Makes the clone and runs `prepare` once. A half-made directory is rebuilt; a finished one is kept. */
  prepare(ticket: string, signal: AbortSignal): Promise<CommandResult>;
  /** Kills and reaps the ticket's older turn, runs this one, and returns when its processes are dead. */
  turn(turn: TurnId, signal: AbortSignal): Promise<TurnResult>;
  /** Offers waiting messages to the running turn. Does nothing if that turn is not running here. */
  steer(turn: TurnId): Promise<void>;
  /** Runs `check` on a clean checkout of a commit that was handed in. Gives nothing if the terms have no `check`. */
  check(ticket: string, commit: string, signal: AbortSignal): Promise<CheckRun | undefined>;
  killJobs(ticket: string, jobs: readonly string[]): Promise<void>;
  /** Kills all that runs for the ticket, jobs too, and returns when it is dead. */
  release(ticket: string): Promise<void>;
  /** Removes an idle ticket's clone, unless it holds work that was never pushed. It is rebuilt when next needed. */
  evict(ticket: string): Promise<void>;
  /** Releases the ticket and removes its directory. */
  remove(ticket: string): Promise<void>;
  /** Control hears nothing of the jobs that this kills, and at the next start tells their workers that they are lost. */
  close(): Promise<void>;
}

export interface CheckRun {
  readonly command: string;
  readonly result: CommandResult;
}

export interface RunnerOptions {
  /** Holds one directory for each ticket. */
  readonly dir: string;
  readonly sandbox: Sandbox;
  readonly gateway: Gateway;
  readonly agent: AgentSettings;
  /** The same with a repository's own model, and that model's key alone. */
  readonly agentWith: (choice: ModelChoice) => AgentSettings;
  /** Without it, every turn starts its own agent. */
  readonly warm?: WarmLimits;
  /** Milliseconds from a turn's end to the start of the next one's agent. */
  readonly warmAfter?: number;
  readonly control: ControlApi;
  /** What the operator's commands, jobs and the worker may use: package registries and the operator's hosts. */
  readonly access: CommandAccess;
  readonly redact: (text: string) => string;
}
