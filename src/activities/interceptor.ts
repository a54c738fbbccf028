import { ApplicationFailure, type Context } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import type { Logger } from 'pino';
import { waitAskedBy } from '../app/failures.ts';
import { messageOf } from '../domain/message-of.ts';

/** Cancellation arrives only in the answer to a heartbeat. */
const heartbeatInterval = 500;
/** Temporal Cloud bills each heartbeat. These last long, and a stop kills their processes by an activity of its own. */
const rareHeartbeats: Readonly<Record<string, number>> = { prepare: 3000, turn: 3000, check: 3000 };

/** Around every activity: heartbeats while it runs, and no secret or stack in the failure that Temporal keeps. */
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
          const message = redact(messageOf(error));
          log.warn({ activity, attempt }, message);
          const failure = ApplicationFailure.create({ message, nextRetryDelay: waitAskedBy(error) });
          failure.stack = '';
          throw failure;
        } finally {
          clearInterval(heart);
        }
      },
    },
  });
}
