import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { DefaultLogger, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Logger } from 'pino';
import { aroundActivities } from '../activities/interceptor.ts';
import type { Temporal } from './index.ts';

export const workflowBundle = {
  codePath: fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url)),
};

interface Workers {
  /** Rejects if a worker dies, and never resolves. */
  readonly failed: Promise<never>;
  /** Cancels the running activities, and waits for them. */
  close(): Promise<void>;
}

/** Called once, before anything connects. Steward handles signals itself, and logs activities' failures itself. */
export function installRuntime(log: Logger): void {
  // Where memory is plenty, V8 lets a heap grow to four times what is alive before it collects.
  setFlagsFromString('--heap-growing-percent=10');
  const { logger } = Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('ERROR', ({ message, meta }) =>
      log.error({ error: String(meta?.error) }, message),
    ),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  flushSeldom(logger);
}

/** The SDK looks for forwarded log lines ten times a second, which has no setting and is much of an idle service's work. */
function flushSeldom(logger: object): void {
  if (!isBuffered(logger)) return;
  // This ends only its timer.
  logger.close();
  setInterval(() => logger.flush(), 3000).unref();
  process.once('exit', () => logger.flush());
}

const isBuffered = (logger: object): logger is { flush(): void; close(): void } =>
  'flush' in logger && 'close' in logger;

export async function runWorkers(
  { connection, namespace }: Pick<Temporal, 'connection' | 'namespace'>,
  queues: readonly WorkerOptions[],
  { redact, log }: { redact: (text: string) => string; log: Logger },
): Promise<Workers> {
  const common: Partial<WorkerOptions> = {
    connection,
    namespace,
    interceptors: { activity: [aroundActivities(redact, log)] },
    // A stop reaches an activity with the answer to its next heartbeat.
    maxHeartbeatThrottleInterval: '500ms',
    // After a crash, this is how long Temporal keeps offering a workflow to the process that had it cached.
    stickyQueueScheduleToStartTimeout: '1s',
    shutdownForceTime: '10s',
  };
  const workers = await Promise.all(queues.map((queue) => UntimedWorker.create({ ...common, ...queue })));
  const runs = workers.map((worker) => worker.run());
  const failed = new Promise<never>((_, reject) => void Promise.all(runs).catch(reject));
  failed.catch(() => undefined);
  return {
    failed,
    async close() {
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled(runs);
    },
  };
}

type CreateWorkflowCreator = (typeof Worker)['createWorkflowCreator'];

/**
 * A worker whose workflow code runs with no time limit. The SDK's is 5 seconds and has no setting. Node aborts the
 * whole process when that limit strikes (nodejs/node#38503), as it can on a busy machine, and it starts a
 * watchdog thread for every call into a workflow, which makes replays slow.
 */
export class UntimedWorker extends Worker {
  protected static override createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<CreateWorkflowCreator>
  ): ReturnType<CreateWorkflowCreator> {
    Reflect.deleteProperty(options, 'isolateExecutionTimeoutMs');
    return super.createWorkflowCreator(bundle, options, logger);
  }
}
