import { backUp } from '../../app/commands/backup.ts';
import type { Flags } from '../commands/options.ts';
import { locate } from '../open-ledger.ts';
import { print, withProgress } from '../terminal.ts';

export async function backup({ config, force }: Flags & { force?: boolean }, file: string): Promise<void> {
  const { stateDir } = await locate(config);
  await withProgress('Copying the ledger', () => backUp(stateDir, file, { replace: force }));
  print(`Copied the ledger to ${file}.`);
}
