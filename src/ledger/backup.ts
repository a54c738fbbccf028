import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdtemp, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import Database from 'better-sqlite3';
import type { Actor } from '../domain/audit.ts';
import { SetupError } from '../domain/setup-error.ts';
import { recordAct } from './audit.ts';
import { createDatabase } from './database.ts';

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

/** Its message follows the file's name. */
export class UnfitBackup extends Error {
  override readonly name = 'UnfitBackup';
}

/** Makes `copy` a ledger of today's format. The backup is only read, so it may lie on a read-only disk. */
export async function unpackBackup(file: string, copy: string, actor: Actor): Promise<void> {
  // A ledger that was set aside, or copied by hand, has its newest changes in a file beside it.
  for (const suffix of existsSync(`${file}-wal`) ? ['', '-wal'] : ['']) {
    await copyFile(file + suffix, copy + suffix);
    await chmod(copy + suffix, 0o600);
  }
  checkWhole(copy);
  const db = await createDatabase(copy).catch((error: unknown) => {
    throw error instanceof SetupError
      ? new UnfitBackup('was written by a newer Steward. Upgrade Steward to restore it.')
      : error;
  });
  const act = { action: 'ledger.restore', subject: path.basename(file) } as const;
  await recordAct({ db, now: Date.now() }, actor, act).finally(() => db.destroy());
  markAsBackup(copy);
}

/** Leaves the ledger whole in its one file. A killed service's last changes are otherwise in a second. */
export function checkpointLedger(ledger: string): void {
  if (!existsSync(`${ledger}-wal`) || !existsSync(ledger)) return;
  const db = new Database(ledger);
  try {
    db.pragma('wal_checkpoint(TRUNCATE)');
  } catch (error) {
    // Damage is the usual reason for a restore.
    if (!(error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code))) throw error;
  } finally {
    db.close();
  }
}

function checkWhole(file: string): void {
  const damaged = new UnfitBackup('is damaged or cut short. Copy it again, or name an earlier backup.');
  const foreign = new UnfitBackup(
    'is no ledger. Name a file that `steward backup` wrote, and unpack it first if it is compressed.',
  );
  const db = new Database(file);
  try {
    if (db.pragma('integrity_check', { simple: true }) !== 'ok') throw damaged;
    const tables = db.prepare("select 1 from sqlite_schema where name in ('kysely_migration', 'receipts')");
    if (tables.all().length < 2) throw foreign;
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    if (error.code === 'SQLITE_NOTADB') throw foreign;
    throw error.code.startsWith('SQLITE_CORRUPT') ? damaged : error;
  } finally {
    db.close();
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
