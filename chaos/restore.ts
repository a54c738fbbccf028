import { rename } from 'node:fs/promises';
import path from 'node:path';
import { statePaths } from '../src/config/state-paths.ts';
import { type Db, openDatabase } from '../src/ledger/database.ts';
import { eventually } from '../test/support/eventually.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Machine } from './machines.ts';

export const backupOf = ({ dir }: Steward) => path.join(dir, 'backup.db');

export const lostStateOf = ({ dir }: Steward) => path.join(dir, 'lost');

export async function backUp(steward: Steward) {
  await steward.run('backup', backupOf(steward));
}

/** After a kill the whole state directory is lost, and only the backup is left. The runners run on. */
export async function loseStateAndRestore(service: Machine) {
  const { steward } = service;
  await service.kill();
  await eventually(() => !embeddedServerOf(steward), { what: 'Temporal to end with the service' });
  await steward.closeLedger();
  await rename(steward.stateDir, lostStateOf(steward));
  await steward.run('restore', backupOf(steward));
}

/** The rows of the ledger that was lost, and then those of today's. What the backup held is in both. */
export async function fromBothLedgers<Row>(steward: Steward, read: (db: Db) => Promise<Row[]>) {
  const lost = await openDatabase(statePaths(lostStateOf(steward)).ledger);
  const earlier = lost ? await read(lost).finally(() => lost.destroy()) : [];
  return [...earlier, ...(await read(await steward.db()))];
}
