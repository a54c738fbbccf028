import type { Client, WorkflowIdConflictPolicy } from '@temporalio/client';
import type { AppContext } from '../app/context.ts';
import { owedSignals } from '../app/scheduling/sweep.ts';
import type { PollLoops } from '../app/triage/poll-loops.ts';
import { polledSources } from '../app/triage/poll-source.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { hintedSources } from '../ledger/hints.ts';
import { StuckRuns } from './stuck-runs.ts';

/** The workflows that run as long as the service does: one for each source that is polled. */
export class SourceWorkflows {
  readonly #app: AppContext;
  readonly #loops: PollLoops;
  readonly #client: Client;
  readonly #taskQueue: string;
  readonly #stuck: StuckRuns;

  constructor(app: AppContext, client: Client, taskQueue: string, loops: PollLoops) {
    this.#app = app;
    this.#loops = loops;
    this.#client = client;
    this.#taskQueue = taskQueue;
    this.#stuck = new StuckRuns(app, client);
  }

  /** Replaces earlier runs, which may be waiting on an activity that died with its process, and signals all that is owed. */
  async restart(): Promise<void> {
    await this.#app.workflows.signal(await owedSignals(this.#app, Date.now()));
    await this.#start(polledSources(this.#app), 'TERMINATE_EXISTING');
  }

  /** Ends any workflow that is stuck, and starts what is then missing. */
  async rebuildStuck(): Promise<void> {
    if (!(await this.#stuck.end(this.#notPolling()))) return;
    await this.#app.workflows.signal(await owedSignals(this.#app, Date.now()));
    await this.revive();
  }

  /** Starts those that are gone, and wakes the polling for hints that had to wait for their repository. */
  async revive(): Promise<void> {
    for (const row of await hintedSources(this.#app.ledger.db)) this.#loops.wake(row);
    await this.#start(this.#notPolling(), 'USE_EXISTING');
  }

  #notPolling(): string[] {
    return polledSources(this.#app).filter((name) => !this.#loops.isPolling(name));
  }

  async #start(
    sources: readonly string[],
    workflowIdConflictPolicy: WorkflowIdConflictPolicy,
  ): Promise<void> {
    const start = (name: string): Promise<unknown> =>
      this.#client.workflow.start('source', {
        workflowId: workflowIds.source(name),
        taskQueue: this.#taskQueue,
        args: [name],
        workflowIdConflictPolicy,
      });
    await Promise.all(sources.map(start));
  }
}
