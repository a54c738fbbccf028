import { copyFile, mkdir, rename } from 'node:fs/promises';
import path from 'node:path';
import { statePaths } from '../src/config/state-paths.ts';
import { eventually } from '../test/support/eventually.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Steward } from '../test/support/steward.ts';

const backupOf = ({ dir }: Steward) => path.join(dir, 'backup.db');

export const lostStateOf = ({ dir }: Steward) => path.join(dir, 'lost');

export async function backUp(steward: Steward) {
  await steward.run('backup', backupOf(steward));
}

/** The manual's steps, after a kill: the state directory is moved aside, and a new one gets only the backup. */
export async function loseStateAndRestore(steward: Steward) {
  await steward.stop('SIGKILL');
  await eventually(() => !embeddedServerOf(steward), { what: 'Temporal to end with the service' });
  await rename(steward.stateDir, lostStateOf(steward));
  await mkdir(steward.stateDir);
  await copyFile(backupOf(steward), statePaths(steward.stateDir).ledger);
}
