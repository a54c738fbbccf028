import type { Client, WorkflowIdConflictPolicy } from '@temporalio/client';
import type { AppContext } from '../app/context.ts';
import { owedSignals } from '../app/scheduling/sweep.ts';
import { polledSources } from '../app/triage/poll-source.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { addHint, hintedSources } from '../ledger/hints.ts';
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
    const hinted = new Set((await hintedSources(this.#app.ledger.db)).map(sourceOfRow));
    for (const name of polledSources(this.#app)) if (hinted.has(name)) await this.#signal(name);
  }

  /** Resolves once the hint is stored, which is all that an acknowledgement must wait for. */
  async ring(row: string, hint: string): Promise<void> {
    await addHint(this.#app.ledger.db, row, hint);
    this.#signal(sourceOfRow(row)).catch(() => undefined);
  }

  async #signal(source: string): Promise<void> {
    await this.#client.workflow.signalWithStart('source', { ...this.#options(source), signal: 'ring' });
  }

  async #start(workflowIdConflictPolicy: WorkflowIdConflictPolicy): Promise<void> {
    const start = (name: string): Promise<unknown> =>
      this.#client.workflow.start('source', { ...this.#options(name), workflowIdConflictPolicy });
    await Promise.all(polledSources(this.#app).map(start));
  }

  #options(name: string): { workflowId: string; taskQueue: string; args: [string] } {
    return { workflowId: workflowIds.source(name), taskQueue: this.#taskQueue, args: [name] };
  }
}

/** Hints are stored under a chat's name, a repository's key or an account's row. */
const sourceOfRow = (row: string): string => row.replace(/[:/].*/, '');
