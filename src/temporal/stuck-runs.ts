import type { Client } from '@temporalio/client';
import type { AppContext } from '../app/context.ts';
import { currentAssignment } from '../domain/plan.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import type { Db } from '../ledger/database.ts';
import { activeTickets, overdueEvals, overdueThreads, overdueTickets, type Owed } from '../ledger/overdue.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { readTicket } from '../ledger/tickets.ts';
import { endRun, openRun } from './workflow-client.ts';

/** A crash or a busy machine costs a workflow task one attempt. */
const attemptsWhenStuck = 3;
const mostOfAKind = 25;
const shownFor = 10 * 60_000;

/** Temporal retries a failing workflow task for ever, and in silence. The ledger can rebuild the run instead. */
export class StuckRuns {
  readonly #app: AppContext;
  readonly #client: Client;
  readonly #endedAt = new Map<string, number>();

  constructor(app: AppContext, client: Client) {
    this.#app = app;
    this.#client = client;
  }

  /** Ends the stuck runs among those that owe work. Says whether there were any, which then need starting again. */
  async end(unpolledSources: readonly string[]): Promise<boolean> {
    const { ledger, sweepInterval, log } = this.#app;
    const owing = await owingWorkflows(ledger.db, Date.now() - sweepInterval);
    let found = false;
    for (const id of [...owing, ...unpolledSources.map(workflowIds.source)]) {
      if (!(await this.#endIfStuck(id))) continue;
      found = true;
      this.#endedAt.set(id, Date.now());
      const message = `The workflow ${id} was stuck, and is rebuilt from the ledger. Its terminated run in Temporal shows the error. If this recurs, report it.`;
      log.warn(message);
      await raiseProblem(ledger.db, `workflow/${id}`, { kind: 'workflowStuck', message });
    }
    for (const [id, at] of this.#endedAt) {
      if (Date.now() - at < shownFor) continue;
      await clearProblem(ledger.db, `workflow/${id}`);
      this.#endedAt.delete(id);
    }
    return found;
  }

  async #endIfStuck(id: string): Promise<boolean> {
    const run = await openRun(this.#client, id);
    if (!run || (run.raw.pendingWorkflowTask?.attempt ?? 0) < attemptsWhenStuck) return false;
    return endRun(this.#client, run, 'Its workflow task kept failing. A new run takes over.');
  }
}

/** Under a backlog, those that have waited longest. */
async function owingWorkflows(db: Db, dueBy: number): Promise<Set<string>> {
  const oldest = (owed: Owed[]): string[] =>
    owed
      .sort((a, b) => a.due - b.due)
      .slice(0, mostOfAKind)
      .map(({ id }) => id);
  const threads = [...(await overdueThreads(db, 'triggers', dueBy)), ...(await overdueEvals(db, dueBy))];
  const ids = [
    ...oldest(await overdueTickets(db, dueBy)).map(workflowIds.ticket),
    ...oldest(threads).map(workflowIds.thread),
    ...oldest(await overdueThreads(db, 'receipts', dueBy)).map(workflowIds.outbox),
  ];
  for (const id of await activeTickets(db)) {
    const { number } = currentAssignment(await readTicket(db, id));
    ids.push(workflowIds.ticket(id), workflowIds.assignment(id, number));
  }
  return new Set(ids);
}
