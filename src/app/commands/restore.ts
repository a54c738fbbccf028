import { constants, existsSync } from 'node:fs';
import { access, link, mkdir, mkdtemp, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { lockStateDir } from '../../config/state-lock.ts';
import { statePaths } from '../../config/state-paths.ts';
import type { Actor } from '../../domain/audit.ts';
import { checkpointLedger, UnfitBackup, unpackBackup } from '../../ledger/backup.ts';
import { Refusal } from '../queries/refusal.ts';

export interface Restored {
  /** The folder that now holds the state which the backup replaced, if there was any. */
  readonly setAside: string | null;
}

/** Puts a backup in the ledger's place. Nothing changes unless the backup is whole, and nothing is deleted. */
export async function restore(stateDir: string, file: string, actor: Actor): Promise<Restored> {
  const { ledger } = statePaths(stateDir);
  await checkBackupFile(file, ledger);
  await checkOwner(stateDir);
  const lock = lockStateDir(stateDir);
  try {
    return await replaceLedger(stateDir, file, actor);
  } finally {
    lock.release();
  }
}

async function checkBackupFile(file: string, ledger: string): Promise<void> {
  if (!existsSync(file) || !(await stat(file)).isFile())
    throw new Refusal('unknown', `${file} is no file. Name one that \`steward backup\` wrote.`);
  if (existsSync(ledger) && (await realpath(file)) === (await realpath(ledger)))
    throw new Refusal('conflict', `${file} is the ledger itself. Name a file that \`steward backup\` wrote.`);
  await access(file, constants.R_OK).catch(() => {
    const fix = 'A backup is private to the account that made it, so give it to this one with chown.';
    throw new Refusal('conflict', `This account may not read ${file}. ${fix}`);
  });
}

/** What root made there, the service's own account could not open. */
async function checkOwner(stateDir: string): Promise<void> {
  const place = [stateDir, path.dirname(stateDir)].find((dir) => existsSync(dir));
  if (process.geteuid?.() !== 0 || place === undefined) return;
  const { uid } = await stat(place);
  if (uid !== 0) {
    throw new Refusal(
      'conflict',
      `${place} belongs to another account. Restore as that one: sudo -u '#${uid}' steward restore …`,
    );
  }
}

/** There is a whole ledger at every moment, so a restore that is cut short can simply be run again. */
async function replaceLedger(stateDir: string, file: string, actor: Actor): Promise<Restored> {
  const { ledger } = statePaths(stateDir);
  const scratch = path.join(stateDir, '.restoring');
  await rm(scratch, { recursive: true, force: true });
  await mkdir(scratch);
  try {
    const copy = path.join(scratch, 'ledger.db');
    await unpackBackup(file, copy, actor).catch((error: unknown) => {
      if (!(error instanceof UnfitBackup)) throw error;
      throw new Refusal('conflict', `${file} ${error.message} Nothing was changed.`);
    });
    checkpointLedger(ledger);
    const setAside = await setStateAside(stateDir);
    await rename(copy, ledger);
    return { setAside };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/**
 * Clones, sessions, transcripts and workflows go by ticket ids, which the backup may give out again.
 * Tokens stay, and so does any file that is not Steward's.
 */
async function setStateAside(stateDir: string): Promise<string | null> {
  const paths = statePaths(stateDir);
  const ledger = path.basename(paths.ledger);
  const own = [...Object.values(paths).map((file) => path.basename(file)), `${ledger}-wal`, `${ledger}-shm`];
  const names = (await readdir(stateDir)).filter(
    (name) => own.includes(name) || /^temporal\.db\b/.test(name),
  );
  if (names.length === 0) return null;

  const aside = await mkdtemp(
    path.join(stateDir, `before-restore-${new Date().toISOString().slice(0, 10)}-`),
  );
  for (const name of names) {
    const move = name === ledger ? link : rename;
    await move(path.join(stateDir, name), path.join(aside, name));
  }
  return aside;
}
