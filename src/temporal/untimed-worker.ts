import { Worker } from '@temporalio/worker';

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
