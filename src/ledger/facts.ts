import type { Conditions } from '../domain/plan.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { budgetsFor, type BudgetsInForce } from './budgets.ts';
import type { Db } from './database.ts';
import { policyFor } from './policies.ts';

type FactName =
  | 'installation'
  | 'pausedAt'
  | 'temporalUi'
  /** When the ledger was made or last restored. Of two Stewards, the later one gives way. */
  | 'since'
  /** Only in a backup, until the service has read all that followed it. */
  | 'backedUpAt'
  /** The workflows' code, and the server and task queue, that the open runs were started with. */
  | 'workflowVersion'
  | 'taskQueue'
  /** Present if the last service was stopped, and did not die. */
  | 'stoppedAt'
  /** The agent's and the router's models at the last start, as JSON. */
  | 'models'
  /** The cost caps that were last in force, in words. */
  | 'caps'
  /** A `Rival` in the repository with this key, as JSON. */
  | `rival/${string}`;

export async function readFact(db: Db, name: FactName): Promise<string | undefined> {
  return (await db.selectFrom('facts').select('value').where('name', '=', name).executeTakeFirst())?.value;
}

export async function writeFact(db: Db, name: FactName, value: string | undefined): Promise<void> {
  if (value === undefined) await db.deleteFrom('facts').where('name', '=', name).execute();
  else await db.replaceInto('facts').values({ name, value }).execute();
}

/** A random name for this ledger, which keeps its reply keys and branches apart from any other's. */
export async function readInstallation(db: Db): Promise<string> {
  const row = await db
    .selectFrom('facts')
    .select('value')
    .where('name', '=', 'installation')
    .executeTakeFirstOrThrow();
  return row.value;
}

export async function isPaused(db: Db): Promise<boolean> {
  return (await readFact(db, 'pausedAt')) !== undefined;
}

export async function readConditions(
  from: BudgetsInForce & { readonly db: Db },
  repository: RepositoryKey,
): Promise<Conditions> {
  const { db } = from;
  const { policy } = await policyFor(db, repository);
  const budgets = await budgetsFor(from, repository);
  return { paused: await isPaused(db), autoMerge: policy.merge.auto, idleBudget: budgets.idle };
}
