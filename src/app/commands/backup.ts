import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { statePaths } from '../../config/state-paths.ts';
import { copyLedger } from '../../ledger/backup.ts';
import { Refusal } from '../queries/refusal.ts';

/** Copies the ledger as it stands at one moment. */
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
    await copyLedger(ledger, file);
  } catch (error) {
    const cause = error instanceof Error && 'code' in error ? String(error.code) : String(error);
    throw new Refusal(
      'conflict',
      `Cannot back up to ${file} (${cause}). Name a file in a writable directory that has room.`,
    );
  }
}
