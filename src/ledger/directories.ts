import type { BranchSpec } from '../domain/change.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Db } from './database.ts';

/** Open tickets with a directory on this runner, for which nothing has run or changed since then. */
export async function idleDirectories(db: Db, runner: string, idleSince: number): Promise<string[]> {
  const rows = await db
    .selectFrom('tickets')
    .select('id')
    .where('has_directory', '=', 1)
    .where('stage', 'not in', ['ended', 'queued'])
    .where('changed_at', '<=', idleSince)
    .where('active', '=', 0)
    .where('runner', '=', runner)
    .execute();
  return rows.map((row) => row.id);
}

/** A ticket has its directory from its first slot until some time after its end. */
export async function linesInUse(db: Db, repository: RepositoryKey): Promise<BranchSpec[]> {
  const rows = await db.selectFrom('tickets').select('body').where('has_directory', '=', 1).execute();
  return rows.filter(({ body }) => body.repository === repository).map(({ body }) => body.line);
}

/** Those that Steward has worked for, and where no open ticket, kept directory or pending Eval can need a commit now. */
export async function repositoriesAtRest(db: Db): Promise<RepositoryKey[]> {
  const tickets = db.selectFrom('tickets').select('repository');
  const evals = db.selectFrom('evals').select('repository');
  const [worked, busy] = await Promise.all([
    evals.union(tickets).execute(),
    evals
      .where('state', '=', 'pending')
      .union(tickets.where('outcome', 'is', null))
      .union(tickets.where('has_directory', '=', 1))
      .execute(),
  ]);
  const needed = new Set(busy.map((row) => row.repository));
  return worked.flatMap(({ repository }) =>
    repository === null || needed.has(repository) ? [] : [repository],
  );
}

export async function expiredDirectories(db: Db, endedBy: number): Promise<string[]> {
  const rows = await db
    .selectFrom('tickets')
    .select('id')
    .where('has_directory', '=', 1)
    .where('stage', '=', 'ended')
    .where('changed_at', '<=', endedBy)
    .where('active', '=', 0)
    .limit(10)
    .execute();
  return rows.map((row) => row.id);
}

export async function markDirectoryRemoved(db: Db, ticket: string): Promise<void> {
  await db
    .updateTable('tickets')
    .set({ has_directory: 0 })
    .where('id', '=', ticket)
    .where('active', '=', 0)
    .execute();
}
