import { existsSync } from 'node:fs';
import { chmod, mkdtemp, realpath, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import Database from 'better-sqlite3';
import { statePaths } from '../paths.ts';
import { Refusal } from '../queries/refusal.ts';

/** Copied in steps, a backup starts over at each write by the service, and under load might never end. */
const allPages = 0x7fffffff;

/** Copies the ledger as it stands at one moment. The file appears whole or not at all. */
export async function backUp(stateDir: string, file: string, { replace = false } = {}): Promise<void> {
  const { ledger } = statePaths(stateDir);
  if (!existsSync(ledger))
    throw new Refusal('unknown', `There is no ledger at ${ledger} yet, so nothing to back up.`);
  if (existsSync(file)) {
    if (path.dirname(await realpath(file)) === (await realpath(stateDir))) {
      throw new Refusal('conflict', `${file} is part of the state directory. Name a file elsewhere.`);
    }
    if (!replace)
      throw new Refusal('conflict', `${file} exists already. Name another, or pass --force to replace it.`);
  }
  try {
    await copy(ledger, file);
  } catch (error) {
    const cause = error instanceof Error && 'code' in error ? String(error.code) : String(error);
    throw new Refusal(
      'conflict',
      `Cannot back up to ${file} (${cause}). Name a file in a writable directory that has room.`,
    );
  }
}

async function copy(ledger: string, file: string): Promise<void> {
  const scratch = await mkdtemp(path.join(path.dirname(file), '.steward-backup-'));
  const partial = path.join(scratch, 'ledger.db');
  let source: Database.Database | undefined;
  try {
    source = new Database(ledger, { fileMustExist: true });
    await source.backup(partial, { progress: () => allPages });
    markAsBackup(partial);
    await chmod(partial, 0o600);
    await rename(partial, file);
  } finally {
    source?.close();
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A start on it then reads all that followed before it acts, and ends the workflows of the ledger that was lost. */
function markAsBackup(file: string): void {
  const copy = new Database(file);
  try {
    copy.prepare("replace into facts values ('backedUpAt', ?)").run(String(Date.now()));
    copy.exec("delete from facts where name = 'workflowVersion'");
  } finally {
    copy.close();
  }
}
