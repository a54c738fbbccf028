import pRetry from 'p-retry';
import { isRateLimit, SourceError } from '../../source-error.ts';
import { answered } from '../forge-error.ts';
import { defaultBranch } from './ci.ts';
import { overlap, type PollAgenda } from './cursor.ts';
import type { ForgePoll } from './forge-poll.ts';
import { type Visit, visit } from './visit.ts';

export const unsettledPerPoll = 3;
/** After this many failures the forge itself is probably unwell, and the remaining threads wait. */
const failuresPerPoll = 3;
const retriesAtStart = 3;

/**
 * Visits the threads that changed, a few with something under way, and one more in turn. That one is all that
 * an idle poll costs beyond the feeds, however many threads are watched.
 */
export async function workThrough(
  context: ForgePoll,
  agenda: PollAgenda,
  changed: readonly Visit[],
): Promise<PollAgenda> {
  const listed = new Set(agenda.rotation);
  const newlyWatched = [...context.watched].filter((number) => !listed.has(number));
  const rotation = [...newlyWatched, ...agenda.rotation.filter((number) => context.watched.has(number))];
  const recent = new Map([...newlyWatched.map((number) => [number, 0] as const), ...agenda.recent]);
  for (const { number, changedAt = context.client.now } of changed) {
    if (context.client.now <= changedAt + overlap) recent.set(number, changedAt + overlap);
  }

  const unsettled = agenda.unsettled.filter(
    (number) => number !== defaultBranch || context.request.watchDefaultBranch,
  );
  const { isBrief } = context.request;
  const inTurn = isBrief ? undefined : nextInTurn(context, agenda.tick, rotation, recent);
  const visits = new Map<number, Visit>();
  for (const planned of [
    ...changed,
    ...unsettled.slice(0, unsettledPerPoll).map((number) => ({ number, isRoutine: false })),
    ...(inTurn === undefined ? [] : [{ number: inTurn, isRoutine: !unsettled.includes(inTurn) }]),
  ]) {
    if (!visits.has(planned.number)) visits.set(planned.number, planned);
  }

  const failing = await visitAll(context, [...visits.values()], agenda.failing);
  const wasPassedOver = (number: number): boolean => !visits.has(number);
  return {
    tick: isBrief ? agenda.tick : (agenda.tick + 1) % 6,
    rotation,
    recent: [...recent],
    unsettled: [...new Set([...unsettled.filter(wasPassedOver), ...context.unsettled])],
    failing: [...agenda.failing.filter(wasPassedOver), ...failing],
    locked: [...context.locked],
    followed: [...context.followed],
  };
}

/** Takes turns between recent threads, watched ones and the default branch, and moves the queue that it took from. */
function nextInTurn(
  context: ForgePoll,
  tick: number,
  rotation: number[],
  recent: Map<number, number>,
): number | undefined {
  const queues: (() => number)[] = [];
  const [latest] = recent;
  if (latest) {
    queues.push(() => {
      const [number, until] = latest;
      recent.delete(number);
      if (context.client.now <= until) recent.set(number, until);
      return number;
    });
  }
  const [watched] = rotation;
  if (watched !== undefined) {
    queues.push(() => {
      rotation.push(...rotation.splice(0, 1));
      return watched;
    });
  }
  if (context.request.watchDefaultBranch) queues.push(() => defaultBranch);
  return queues[tick % queues.length]?.();
}

/** Gives the threads that failed. One that may mend stays unsettled, so what a feed said of it is not lost. */
async function visitAll(
  context: ForgePoll,
  visits: readonly Visit[],
  failedBefore: readonly number[],
): Promise<number[]> {
  const failing: number[] = [];
  for (const planned of visits) {
    const { number } = planned;
    if (failing.length >= failuresPerPoll) {
      context.unsettled.add(number);
      continue;
    }
    const isRepeat = failedBefore.includes(number);
    try {
      await pRetry(() => visit(context, planned, isRepeat), {
        retries: context.request.isStarting ? retriesAtStart : 0,
        minTimeout: 100,
        shouldRetry: ({ error }) => error instanceof SourceError && error.fault.kind === 'unclear',
      });
    } catch (error) {
      rethrowUnlessLocal(context, error);
      failing.push(number);
      if (isRepeat) context.skip(`unreadable:${number}`, number, error.message);
      if (!isRepeat || !answered(error, 301, 403, 404, 409, 410, 422)) context.unsettled.add(number);
    }
  }
  return failing;
}

/** Only a failure that may be one thread's own lets the poll go on. */
export function rethrowUnlessLocal(context: ForgePoll, error: unknown): asserts error is SourceError {
  context.request.signal.throwIfAborted();
  if (!(error instanceof SourceError) || isRateLimit(error) || answered(error, 401)) throw error;
}
