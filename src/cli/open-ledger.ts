import { existsSync } from 'node:fs';
import path from 'node:path';
import { parseDocument } from 'yaml';
import { type StateLocation, storageProblems } from '../app/queries/status.ts';
import { resolvePath } from '../config/agent-section.ts';
import { loadSettings } from '../config/index.ts';
import { statePaths } from '../config/state-paths.ts';
import { readTextFile } from '../config/text-file.ts';
import { SetupError } from '../domain/setup-error.ts';
import { createDatabase, type Db, openDatabase } from '../ledger/database.ts';
import type { Flags } from './commands/options.ts';

type LedgerLocation = StateLocation & { readonly maxWorkers?: number };

export interface OpenedLedger {
  readonly db: Db;
  readonly places: LedgerLocation;
}

/** Whether or not the service is up. Before the first start it gives an empty ledger, and makes no file. */
export async function openForReading({ config }: Flags): Promise<OpenedLedger> {
  const places = await locate(config);
  return { db: (await openLedger(places.stateDir)) ?? (await createDatabase(':memory:')), places };
}

/** The service runs on when its file turns invalid, so a reader must still find the ledger. */
export async function locate(file: string): Promise<LedgerLocation> {
  try {
    return { ...(await loadSettings(file)), isKnownValid: true };
  } catch (error) {
    const text = await readTextFile(file);
    if (!(error instanceof SetupError) || text === undefined) throw error;
    const written: unknown = parseDocument(text).get('stateDir');
    const stateDir = resolvePath(path.dirname(file), typeof written === 'string' ? written : '.steward');
    if (!existsSync(statePaths(stateDir).ledger)) throw error;
    return { file, stateDir };
  }
}

/** SQLite needs to write beside a ledger even to read it, and its own words would blame the file. */
export async function openLedger(stateDir: string): Promise<Db | undefined> {
  try {
    return await openDatabase(statePaths(stateDir).ledger);
  } catch (error) {
    const [problem] = await storageProblems(stateDir);
    throw problem ? new SetupError('machine', problem.message) : error;
  }
}
