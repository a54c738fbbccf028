import { cancellationSignal } from '@temporalio/activity';
import type { StepResult } from '../domain/events.ts';
import { messageOf } from '../domain/message-of.ts';
import { PassingFailure } from '../domain/passing-failure.ts';
import type { TurnId } from '../runner/control-api.ts';
import type { Runner } from '../runner/runner.ts';

/** What a runner takes from its task queue. It touches no ledger: the assignment records each result. */
export interface RunnerActivities {
  prepare(step: TurnId): Promise<StepResult>;
  turn(step: TurnId): Promise<StepResult>;
  steer(step: TurnId): Promise<{ readonly offeredTo: TurnId }>;
  check(step: TurnId, commit: string): Promise<StepResult>;
  killJobs(ticket: string, jobs: readonly string[]): Promise<{ readonly killed: readonly string[] }>;
  release(ticket: string): Promise<{ readonly released: string }>;
}

export function runnerActivities(runner: Runner, redact: (text: string) => string): RunnerActivities {
  /** The ticket's rules bound the tries after a failure, so it goes back as a result. Temporal waits out a passing one. */
  async function orFailed(
    kind: 'prepare' | 'check',
    epoch: number,
    work: (signal: AbortSignal) => Promise<StepResult>,
  ): Promise<StepResult> {
    const signal = cancellationSignal();
    const result = await work(signal).catch((error: unknown): StepResult => {
      if (error instanceof PassingFailure) throw error;
      return { kind: 'runnerFailed', epoch, move: kind, reason: redact(messageOf(error)).slice(0, 3000) };
    });
    // A command that was killed by a shutdown has not failed.
    signal.throwIfAborted();
    return result;
  }

  return {
    prepare: ({ ticket, epoch }) =>
      orFailed('prepare', epoch, async (signal) => {
        return { kind: 'prepared', epoch, result: await runner.prepare(ticket, signal) };
      }),
    turn: async (step) => ({
      kind: 'turnEnded',
      epoch: step.epoch,
      result: await runner.turn(step, cancellationSignal()),
    }),
    steer: (step) => runner.steer(step).then(() => ({ offeredTo: step })),
    check: ({ ticket, epoch }, commit) =>
      orFailed('check', epoch, async (signal) => {
        const checked = await runner.check(ticket, commit, signal);
        return checked ? { kind: 'checked', epoch, commit, ...checked } : { kind: 'checkSkipped', epoch };
      }),
    killJobs: (ticket, jobs) => runner.killJobs(ticket, jobs).then(() => ({ killed: jobs })),
    release: (ticket) => runner.release(ticket).then(() => ({ released: ticket })),
  };
}
