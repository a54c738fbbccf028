import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { messageOf } from '../domain/message-of.ts';
import { SetupError } from '../domain/setup-error.ts';
import { makePrivate } from './privacy.ts';
import { statePaths } from './state-paths.ts';

// The lock is SQLite's own on an empty file, because the operating system frees that however the process ends.
const lockFile = (stateDir: string): string => path.join(stateDir, 'service.lock');

/** The garbage collector would close, and so free, a lock whose holder kept no reference to it. */
const held = new Set<Database.Database>();

/** Makes the state directory if need be, shuts other accounts out of it, and claims it for this service. */
export function lockStateDir(stateDir: string): { release(): void } {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    accessSync(stateDir, constants.W_OK);
    keepPrivate(stateDir);
    const gitignore = path.join(stateDir, '.gitignore');
    if (!existsSync(gitignore)) writeFileSync(gitignore, '*\n');
    // The wait outlasts a look by `isRunning`, and the last moments of a killed service.
    lock = new Database(lockFile(stateDir), { timeout: 2000 });
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock?.close();
    if (error instanceof SetupError) throw error;
    const cause = messageOf(error);
    throw new SetupError(
      'machine',
      isBusy(error)
        ? `Steward is already running on ${stateDir}. Stop that one first, or set another stateDir.`
        : `Cannot write to the state directory ${stateDir} (${cause}). Make it writable, or set another stateDir.`,
    );
  }
  held.add(lock);
  return { release: () => void held.delete(lock.close()) };
}

/** The directory may have been made by hand, and a ledger copied into it. */
function keepPrivate(stateDir: string): void {
  if (!makePrivate(stateDir)) {
    throw new SetupError(
      'machine',
      `Every account can read the state directory ${stateDir}, and this one may not change that. ` +
        'Make this account its owner, or set stateDir to a new directory inside it.',
    );
  }
  for (const suffix of ['', '-wal', '-shm']) makePrivate(statePaths(stateDir).ledger + suffix);
}

export function isRunning(stateDir: string): boolean {
  if (!existsSync(lockFile(stateDir))) return false;
  const lock = new Database(lockFile(stateDir), { readonly: true, timeout: 0 });
  try {
    lock.pragma('schema_version');
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    lock.close();
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY';
}
