import type { ThreadId } from '../../domain/thread.ts';
import { nextEval } from '../../ledger/evals.ts';
import type { Standings } from '../access/standings.ts';
import type { AppContext } from '../context.ts';
import { routeKnownSenders } from './route-thread.ts';

/** More than this is a backlog, which must not hold up the polling. */
const mostThreads = 8;

/**
 * Routes what a poll has just stored, as far as the ledger alone can, and wakes the workflows of the threads that
 * still have work. That spares a follow-up or a CI result a workflow, and a mention one wait for Temporal.
 */
export async function routeAtOnce(
  app: AppContext,
  standings: Standings,
  threads: readonly ThreadId[],
): Promise<void> {
  async function hasWork(thread: ThreadId): Promise<boolean> {
    // Only the workflow can cancel an Eval that a stop has made void.
    const wasJudging = (await nextEval(app.ledger.db, thread)) !== undefined;
    const agenda = await routeKnownSenders(app, standings, thread);
    return wasJudging || !agenda || agenda.dueIn !== null || agenda.next !== undefined;
  }
  // What fails here fails again in the workflow, which retries it and shows why.
  const busy = await Promise.all(
    threads.map(async (thread, index) => index >= mostThreads || hasWork(thread).catch(() => true)),
  );
  await app.workflows.signal(
    threads.filter((_, index) => busy[index]).map((id) => ({ workflow: 'thread', id })),
  );
}
