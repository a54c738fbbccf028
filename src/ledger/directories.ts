import type { BranchSpec } from '../domain/change.ts';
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
export async function linesInUse(db: Db): Promise<BranchSpec[]> {
  const rows = await db.selectFrom('tickets').select('body').where('has_directory', '=', 1).execute();
  return rows.map(({ body }) => body.line);
}
