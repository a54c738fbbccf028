import * as restoring from '../../app/commands/restore.ts';
import type { Flags } from '../commands/options.ts';
import { blocks } from '../layout.ts';
import { locate } from '../open-ledger.ts';
import { localActor } from '../open-operator.ts';
import { print, withProgress } from '../terminal.ts';

export async function restore({ config }: Flags, file: string): Promise<void> {
  const { stateDir } = await locate(config);
  const { setAside } = await withProgress('Checking the backup', () =>
    restoring.restore(stateDir, file, localActor()),
  );
  print(
    blocks(
      `Restored the ledger from ${file}.`,
      setAside ? `What it replaced is in ${setAside}. Delete that once all is well.` : '',
      'Steward reads what happened since the backup before it acts. Run: steward start',
    ),
  );
}
