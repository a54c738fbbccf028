import type { Client, WorkflowIdConflictPolicy } from '@temporalio/client';
import type { AppContext } from '../app/context.ts';
import { owedSignals } from '../app/scheduling/sweep.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { addHint, hintsOf } from '../ledger/hints.ts';
import { StuckRuns } from './stuck-runs.ts';

/** The workflows that run as long as the service does: one for each source that is polled. */
export class SourceWorkflows {
  readonly #app: AppContext;
  readonly #client: Client;
  readonly #taskQueue: string;
  readonly #stuck: StuckRuns;

  constructor(app: AppContext, client: Client, taskQueue: string) {
    this.#app = app;
    this.#client = client;
    this.#taskQueue = taskQueue;
    this.#stuck = new StuckRuns(app, client);
  }

  /** Replaces earlier runs, which may be waiting on an activity that died with its process, and signals all that is owed. */
  async restart(): Promise<void> {
    await this.#app.workflows.signal(await owedSignals(this.#app, Date.now()));
    await this.#start('TERMINATE_EXISTING');
  }

  /** Ends any workflow that is stuck, and starts what is then missing. */
  async rebuildStuck(): Promise<void> {
    if (!(await this.#stuck.end())) return;
    await this.#app.workflows.signal(await owedSignals(this.#app, Date.now()));
    await this.revive();
  }

  /** Starts those that are gone, and rings again for hints whose signal was lost. */
  async revive(): Promise<void> {
    await this.#start('USE_EXISTING');
    for (const name of this.#polled()) {
      if ((await hintsOf(this.#app.ledger.db, name, 1)).length > 0) await this.#signal(name);
    }
  }

  /** Resolves once the hint is stored, which is all that an acknowledgement must wait for. */
  async ring(source: string, hint: string): Promise<void> {
    await addHint(this.#app.ledger.db, source, hint);
    this.#signal(source).catch(() => undefined);
  }

  #polled(): string[] {
    const sources = [...this.#app.sources.values()];
    return sources.filter(({ pollInterval }) => Number.isFinite(pollInterval)).map(({ name }) => name);
  }

  async #signal(source: string): Promise<void> {
    await this.#client.workflow.signalWithStart('source', { ...this.#options(source), signal: 'ring' });
  }

  async #start(workflowIdConflictPolicy: WorkflowIdConflictPolicy): Promise<void> {
    const start = (name: string): Promise<unknown> =>
      this.#client.workflow.start('source', { ...this.#options(name), workflowIdConflictPolicy });
    await Promise.all(this.#polled().map(start));
  }

  #options(name: string): { workflowId: string; taskQueue: string; args: [string] } {
    return { workflowId: workflowIds.source(name), taskQueue: this.#taskQueue, args: [name] };
  }
}
