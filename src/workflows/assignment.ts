import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import type { StepResult } from '../domain/events.ts';
import { headline } from '../domain/headline.ts';
import type { AssignmentStep } from '../domain/plan.ts';
import { ownRunner } from '../domain/slots.ts';
import type { TurnEnding } from '../domain/turn.ts';
import { control, local, runner } from './activity-proxies.ts';
import { historyIsFull, historyIsLong } from './history.ts';

/** Carries the step that the ticket's workflow last saw owed. */
export const stepChanged = defineSignal<[AssignmentStep]>('stepChanged');
/** The ticket continues as new, and its next run starts this assignment again. */
export const handOver = defineSignal('handOver');

/** One period in which a worker runs a ticket: it takes the step that the ledger says is owed, and records the result. */
export async function assignment(ticket: string, number: number): Promise<'ended' | 'handedOver'> {
  let told: AssignmentStep | undefined;
  const asked = { toLeave: false };
  const mustLeave = (): boolean => asked.toLeave || historyIsFull();
  setHandler(handOver, () => void (asked.toLeave = true));
  setHandler(stepChanged, (step) => void (told = step));

  /** Takes the step, and calls it off if the ledger comes to want another. */
  async function attempt(step: AssignmentStep): Promise<StepResult | undefined> {
    const hasNews = (): boolean => told !== undefined && isNews(told, step);
    if (step.kind === 'wait') {
      await condition(() => hasNews() || historyIsLong() || mustLeave());
      told = undefined;
      return undefined;
    }
    const scope = new CancellationScope();
    let isOver = false;
    const result = scope
      .run(() => take(ticket, step))
      .catch((error: unknown) => afterLoss(step, error))
      .finally(() => (isOver = true));
    for (;;) {
      await condition(() => isOver || hasNews() || mustLeave());
      if (isOver) return result;
      told = undefined;
      const owed = await local('See what changed').record(ticket, number, undefined);
      if (owed?.kind !== step.kind || owed.epoch !== step.epoch || mustLeave()) break;
      if (owed.turn?.steer) steer(ticket, step);
    }
    scope.cancel();
    return result;
  }

  let step = await local('Take over the ticket').takeOver(ticket, number);
  while (step) {
    if (asked.toLeave) return 'handedOver';
    if (historyIsLong()) return continueAsNew<typeof assignment>(ticket, number);
    const result = await attempt(step);
    step = await local(result ? headline(result) : 'See what is owed').record(ticket, number, result);
  }
  return 'ended';
}

async function take(ticket: string, step: AssignmentStep): Promise<StepResult | undefined> {
  const { kind, epoch, turn, commit = '', jobs = [] } = step;
  const key = { ticket, epoch };
  const at = step.runner ?? ownRunner;
  switch (kind) {
    case 'prepare':
      return runner(at, 'Prepare the clone').prepare(key);
    case 'turn':
      // One attempt: a turn that was lost is issued again under a new epoch, which shuts out its old tool calls.
      return runner(at, `Turn ${turn?.number ?? ''}`, { retry: { maximumAttempts: 1 } }).turn(key);
    case 'inspect':
      return control('Hold the change to its limits').inspect(key);
    case 'check':
      return runner(at, `Check ${commit.slice(0, 7)}`).check(key, commit);
    case 'publish':
      return control('Push, and open the pull request').publish(key);
    case 'merge':
      return control('Apply the merge rule').merge(key);
    case 'killJobs':
      await runner(at, 'Kill the jobs').killJobs(ticket, jobs);
      return { kind: 'jobsKilled', epoch, jobs };
    case 'finish':
      if (step.runner) await runner(at, 'End all its processes').release(ticket);
      return { kind: 'assignmentEnded', epoch };
    case 'wait':
      return undefined;
  }
}

function afterLoss({ kind, epoch }: AssignmentStep, error: unknown): StepResult | undefined {
  if (isCancellation(error)) return undefined;
  if (!(error instanceof ActivityFailure)) throw error;
  if (kind !== 'turn') return undefined;
  // A time-out is a crash, and uses up no retry.
  const ending: TurnEnding =
    error.cause instanceof ApplicationFailure
      ? { kind: 'failed', transient: true, reason: error.cause.message }
      : { kind: 'interrupted' };
  return { kind: 'turnEnded', epoch, result: { ending, read: [] } };
}

/** Not waited for. If it fails, the messages stay unread and the next turn has them. */
function steer(ticket: string, { epoch, runner: at }: AssignmentStep): void {
  runner(at ?? ownRunner, 'Steer the turn', { scheduleToCloseTimeout: '1m' })
    .steer({ ticket, epoch })
    .catch(() => undefined);
}

function isNews(told: AssignmentStep, taking: AssignmentStep): boolean {
  if (told.epoch !== taking.epoch) return told.epoch > taking.epoch;
  return told.kind !== taking.kind || told.turn?.steer === true;
}
