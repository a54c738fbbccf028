import { LRUCache } from 'lru-cache';
import { repositoryOf, type RepositoryKey } from '../../domain/repository.ts';
import type { Signal } from '../../domain/signal.ts';
import { workflowIds } from '../../domain/workflow-ids.ts';
import { withCaption } from '../../ledger/finish-transaction.ts';
import {
  activeTickets,
  overdueEvals,
  overdueThreads,
  overdueTickets,
  type Owed,
} from '../../ledger/overdue.ts';
import { isUnserved } from '../../ledger/repositories.ts';
import { takesRequests } from '../../ledger/second-steward.ts';
import { reviewBatches } from '../batches/review-batches.ts';
import type { AppContext } from '../context.ts';
import { reviewOutages } from './outages.ts';
import { checkRunnerPresence } from './runner-registry.ts';
import { reviewDailyCap } from './spending.ts';

/** Work that is merely slow stays overdue for long, and is signalled again only after so many sweeps. */
const sweepsBetweenReminders = 10;

/** Gives one round of the sweep, which makes up for lost signals and workflows by signalling what is overdue. */
export function sweeper(app: AppContext): () => Promise<void> {
  const { workflows, sweepInterval } = app;
  const reminded = new LRUCache<string, true>({ max: 100_000, ttl: sweepInterval * sweepsBetweenReminders });
  let lastRoll = Date.now();
  function isFresh(workflow: string, { id, due }: Owed): boolean {
    const key = `${workflow} ${id} ${due}`;
    return !reminded.has(key) && reminded.set(key, true).has(key);
  }
  return async () => {
    await app.ledger.transact(async (tx) => {
      await checkRunnerPresence(tx, lastRoll, sweepInterval);
      await reviewDailyCap(tx);
      await reviewOutages(tx);
      await reviewBatches(tx);
    });
    lastRoll = Date.now();
    await workflows.signal(await owedSignals(app, Date.now() - sweepInterval, isFresh));
  };
}

/** For all that was due by then, and for each ticket that has processes but no workflow. Tickets come first. */
export async function owedSignals(
  { ledger: { db }, workflows }: AppContext,
  dueBy: number,
  isWanted: (workflow: string, owed: Owed) => boolean = () => true,
): Promise<Signal[]> {
  const ids = (workflow: string, owed: Owed[]): string[] => [
    ...new Set(owed.filter((each) => isWanted(workflow, each)).map(({ id }) => id)),
  ];
  const orphans: string[] = [];
  for (const id of await activeTickets(db)) {
    if (!(await workflows.isRunning(workflowIds.ticket(id)))) orphans.push(id);
  }
  const tickets = new Set([...orphans, ...ids('ticket', await overdueTickets(db, dueBy))]);
  const evals = await inRepositoriesThat((key) => takesRequests(db, key), await overdueEvals(db, dueBy));
  const overdueInServed = async (table: 'triggers' | 'receipts'): Promise<Owed[]> =>
    inRepositoriesThat(async (key) => !(await isUnserved(db, key)), await overdueThreads(db, table, dueBy));
  const threads = ids('thread', [...(await overdueInServed('triggers')), ...evals]);
  const outboxes = ids('outbox', await overdueInServed('receipts'));
  const notice = { id: 'sweep', headline: 'Woken by the sweep' };
  const wakes = [...tickets].map((id) => withCaption(db, { workflow: 'ticket', id, name: 'wake', notice }));
  return [
    ...(await Promise.all(wakes)),
    ...threads.map((id): Signal => ({ workflow: 'thread', id })),
    ...outboxes.map((id): Signal => ({ workflow: 'outbox', id })),
  ];
}

async function inRepositoriesThat(
  holds: (key: RepositoryKey | undefined) => Promise<boolean>,
  threads: readonly Owed[],
): Promise<Owed[]> {
  const kept = new Set<RepositoryKey | undefined>();
  for (const key of new Set(threads.map(({ id }) => repositoryOf(id)))) if (await holds(key)) kept.add(key);
  return threads.filter(({ id }) => kept.has(repositoryOf(id)));
}
