import { rename } from 'node:fs/promises';
import path from 'node:path';
import { eventually } from '../test/support/eventually.ts';
import { embeddedServerOf } from '../test/support/processes.ts';
import type { Steward } from '../test/support/steward.ts';

export const backupOf = ({ dir }: Steward) => path.join(dir, 'backup.db');

export const lostStateOf = ({ dir }: Steward) => path.join(dir, 'lost');

export async function backUp(steward: Steward) {
  await steward.run('backup', backupOf(steward));
}

/** After a kill the whole state directory is lost, and only the backup is left. */
export async function loseStateAndRestore(steward: Steward) {
  await steward.stop('SIGKILL');
  await eventually(() => !embeddedServerOf(steward), { what: 'Temporal to end with the service' });
  await steward.closeLedger();
  await rename(steward.stateDir, lostStateOf(steward));
  await steward.run('restore', backupOf(steward));
}
