import { ApplicationFailure, type Context } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import type { Logger } from 'pino';
import { Unrecoverable, waitAskedBy } from '../app/failures.ts';
import { messageOf } from '../domain/message-of.ts';
import { SourceError } from '../platforms/source-error.ts';

/** Cancellation arrives only in the answer to a heartbeat. */
const heartbeatInterval = 500;
/** Temporal Cloud bills each heartbeat. These last long, and a stop kills their processes by an activity of its own. */
const rareHeartbeats: Readonly<Record<string, number>> = {
  prepare: 3000,
  turn: 3000,
  check: 3000,
  // Many may be waiting for their turn, and one that has it listens closely.
  judge: 3000,
  // It ends with the service, or when the next one begins.
  poll: 15_000,
};

/** Has a cancellation arrive soon during this work, in an activity whose heartbeats are otherwise rare. */
export function listeningClosely<Result>(context: Context, work: () => Promise<Result>): Promise<Result> {
  const heart = setInterval(() => context.heartbeat(), heartbeatInterval);
  return work().finally(() => clearInterval(heart));
}

const mostCauses = 5;

/** Copies only the type, message and stack of each cause. Other fields, such as a request's headers, can hold secrets. */
export function toFailure(error: unknown, redact: (text: string) => string, depth = 0): ApplicationFailure {
  const {
    name,
    stack = '',
    cause,
  } = error instanceof Error ? error : { name: 'Error', stack: '', cause: undefined };
  const failure = ApplicationFailure.create({
    message: redact(messageOf(error)),
    type: error instanceof SourceError ? `${name}.${error.fault.kind}` : name,
    nonRetryable: error instanceof Unrecoverable,
    nextRetryDelay: waitAskedBy(error),
    cause: cause !== undefined && depth < mostCauses ? toFailure(cause, redact, depth + 1) : undefined,
  });
  failure.stack = redact(stack);
  return failure;
}

/** Around every activity: heartbeats while it runs, and no secret in the failure that Temporal keeps. */
export function aroundActivities(redact: (text: string) => string, log: Logger): ActivityInterceptorsFactory {
  return (context: Context) => ({
    inbound: {
      async execute(input, next) {
        const { isLocal, activityType: activity, attempt } = context.info;
        const interval = rareHeartbeats[activity] ?? heartbeatInterval;
        const heart = isLocal ? undefined : setInterval(() => context.heartbeat(), interval);
        try {
          return await next(input);
        } catch (error) {
          if (context.cancellationSignal.aborted) await context.cancelled;
          const failure = toFailure(error, redact);
          log.warn({ activity, attempt }, failure.message);
          throw failure;
        } finally {
          clearInterval(heart);
        }
      },
    },
  });
}
