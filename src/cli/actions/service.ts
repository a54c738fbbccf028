import { backUp } from '../../app/commands/backup.ts';
import * as pausing from '../../app/operations/pause.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { loadSettings } from '../../config/index.ts';
import { isRunning } from '../../config/state-lock.ts';
import { panelLink, panelToken } from '../../http/panel/token.ts';
import { callOnce } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { locate } from '../open-ledger.ts';
import { print, withProgress } from '../terminal.ts';

export async function pause(flags: Flags): Promise<void> {
  const { changed } = await callOnce(flags, pausing.pause, {});
  print(
    changed
      ? 'Paused. Running turns finish; all else waits for `steward resume`.'
      : 'Steward is paused already.',
  );
}

export async function resume(flags: Flags): Promise<void> {
  print((await callOnce(flags, pausing.resume, {})).changed ? 'Resumed.' : 'Steward was not paused.');
}

export async function panel({ config }: Flags): Promise<void> {
  const { stateDir, panel: address } = await loadSettings(config);
  if (!isRunning(stateDir))
    throw new Refusal('conflict', 'Steward is not running, so there is no panel. Run: steward start');
  print(panelLink(address, await panelToken(stateDir)));
}

export async function backup({ config, force }: Flags & { force?: boolean }, file: string): Promise<void> {
  const { stateDir } = await locate(config);
  await withProgress('Copying the ledger', () => backUp(stateDir, file, { replace: force }));
  print(`Copied the ledger to ${file}.`);
}
