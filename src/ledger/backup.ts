import { chmod, mkdtemp, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import Database from 'better-sqlite3';

/** Copied in steps, a backup starts over at each write by the service, and under load might never end. */
const allPages = 0x7fffffff;

/** The file appears whole or not at all. */
export async function copyLedger(ledger: string, file: string): Promise<void> {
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
