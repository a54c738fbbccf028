import type { Client, WorkflowIdConflictPolicy } from '@temporalio/client';
import type { Control } from '../activities/control.ts';
import { owedSignals } from '../activities/sweeping.ts';
import { workflowIds } from '../workflows/names.ts';

const sweepsBetweenChecks = 10;

/** The workflows that run as long as the service does: one for each source that is polled, and the sweep. */
export class StandingWorkflows {
  readonly #control: Control;
  readonly #client: Client;
  readonly #taskQueue: string;
  #checks: NodeJS.Timeout | undefined;

  constructor(control: Control, client: Client, taskQueue: string) {
    this.#control = control;
    this.#client = client;
    this.#taskQueue = taskQueue;
  }

  /** Replaces earlier runs, which may be waiting on an activity that died with its process, and signals all that is owed. */
  async restart(): Promise<void> {
    const { workflows, sweepInterval, log } = this.#control;
    await workflows.signal(await owedSignals(this.#control, Date.now()));
    await this.#start('TERMINATE_EXISTING');
    // The sweep rebuilds every other workflow, but cannot rebuild itself.
    this.#checks ??= setInterval(() => {
      this.#start('USE_EXISTING').catch((error: unknown) =>
        log.warn(`Cannot reach Temporal: ${String(error)}`),
      );
    }, sweepInterval * sweepsBetweenChecks);
  }

  /** A ring that is lost is made up for by the next routine poll. */
  async ring(source: string, hint: string): Promise<void> {
    const ring = { ...this.#source(source), signal: 'ring', signalArgs: [hint] };
    await this.#client.workflow.signalWithStart('source', ring).catch(() => undefined);
  }

  close(): void {
    clearInterval(this.#checks);
  }

  async #start(workflowIdConflictPolicy: WorkflowIdConflictPolicy): Promise<void> {
    const { sources, sweepInterval } = this.#control;
    const { workflow } = this.#client;
    const polled = [...sources.values()].filter(({ pollInterval }) => Number.isFinite(pollInterval));
    const sweep = { workflowId: workflowIds.sweep(), taskQueue: this.#taskQueue, args: [sweepInterval] };
    await Promise.all([
      ...polled.map(({ name }) =>
        workflow.start('source', { ...this.#source(name), workflowIdConflictPolicy }),
      ),
      workflow.start('sweep', { ...sweep, workflowIdConflictPolicy }),
    ]);
  }

  #source(name: string): { workflowId: string; taskQueue: string; args: [string] } {
    return { workflowId: workflowIds.source(name), taskQueue: this.#taskQueue, args: [name] };
  }
}
