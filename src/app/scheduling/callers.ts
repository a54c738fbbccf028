// Whose outage a failure is. A repository with a model of its own has its own, so that the others go on.
import { overrideFor, type RepositoryKey } from '../../domain/repository.ts';
import { ownRunner } from '../../domain/slots.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { readEval } from '../../ledger/evals.ts';
import { routerCaller, runnerCaller } from '../../ledger/outages.ts';
import { findRepository } from '../../ledger/repositories.ts';
import type { Tx } from '../../ledger/transaction.ts';

export async function ticketCaller(tx: Tx, { runner, repository }: Ticket): Promise<string> {
  return runnerCaller(runner ?? ownRunner) + (await ownModel(tx, 'agent', repository));
}

export async function evalCaller(tx: Tx, id: number): Promise<string> {
  return routerCaller + (await ownModel(tx, 'router', (await readEval(tx.db, id)).repository));
}

export const isRouter = (caller: string): boolean => caller.startsWith(routerCaller);

async function ownModel(
  { db, repositories = [] }: Tx,
  role: 'agent' | 'router',
  key: RepositoryKey | null,
): Promise<string> {
  const repository =
    key && repositories.some(({ ownModels }) => ownModels) ? await findRepository(db, key) : undefined;
  const model = repository && overrideFor(repositories, repository)?.ownModels?.[role];
  return model ? ` with ${model}` : '';
}
