import { existsSync } from 'node:fs';
import { access, constants, statfs } from 'node:fs/promises';
import { loadSettings, type Settings } from '../../config/index.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { Usage } from '../../domain/usage.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import { type Problem, readProblems } from '../../ledger/problems.ts';
import { usageToday } from '../../ledger/usage.ts';
import type { RepositoryFilter } from './repositories.ts';
import { type SlotUse, querySlotUse } from './slots.ts';
import { openTickets, type TicketSummary } from './tickets.ts';

export interface ServiceStatus extends SlotUse {
  readonly paused: boolean;
  readonly problems: Problem[];
  /** Of all tickets and Evals, since midnight UTC. */
  readonly today: Usage;
  readonly tickets: TicketSummary[];
}

/** Its cost depends on the open tickets alone. `repositories` narrows only those: the rest is the whole service's. */
export async function queryStatus(
  db: Db,
  settings: StateLocation & { readonly maxWorkers?: number },
  repositories?: RepositoryFilter,
): Promise<ServiceStatus> {
  return {
    paused: await isPaused(db),
    problems: await allProblems(db, settings),
    ...(await querySlotUse(db, settings.maxWorkers)),
    today: await usageToday(db),
    tickets: await openTickets(db, undefined, repositories),
  };
}

export interface StateLocation extends Pick<Settings, 'file' | 'stateDir'> {
  /** The file has only just been read without a fault, as by a command. */
  readonly isKnownValid?: boolean;
}

const megabyte = 1024 * 1024;
const leastFreeSpace = 100 * megabyte;

/** Those in the ledger, and those that the service could not write there. */
export async function allProblems(
  db: Db,
  { file, stateDir, isKnownValid }: StateLocation,
  readRecorded = readProblems,
): Promise<Problem[]> {
  const seen = [...(await storageProblems(stateDir)), ...(isKnownValid ? [] : await settingsProblems(file))];
  const recorded = await readRecorded(db);
  return [...seen, ...recorded.filter(({ kind }) => !seen.some((problem) => problem.kind === kind))];
}

export async function storageProblems(stateDir: string): Promise<Problem[]> {
  if (!existsSync(stateDir)) return [];
  try {
    await access(stateDir, constants.W_OK);
  } catch {
    const fix = "Make it writable, or run this as the service's account.";
    return [{ kind: 'stateUnwritable', message: `Cannot write to the state directory ${stateDir}. ${fix}` }];
  }
  const { bavail, bsize } = await statfs(stateDir);
  if (bavail * bsize >= leastFreeSpace) return [];
  const left = Math.floor((bavail * bsize) / megabyte);
  const message = `The disk of ${stateDir} has ${left} MB left. Free some space: Steward does nothing that it cannot record.`;
  return [{ kind: 'diskFull', message }];
}

async function settingsProblems(file: string): Promise<Problem[]> {
  try {
    await loadSettings(file);
    return [];
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return [{ kind: 'invalidSettings', message: error.message }];
  }
}
