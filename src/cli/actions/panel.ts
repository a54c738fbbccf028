import { Refusal } from '../../app/queries/refusal.ts';
import { loadSettings } from '../../config/index.ts';
import { isRunning } from '../../config/state-lock.ts';
import { panelLink, panelToken } from '../../http/panel/token.ts';
import type { Flags } from '../commands/options.ts';
import { print } from '../terminal.ts';

export async function panel({ config }: Flags): Promise<void> {
  const { stateDir, panel: address } = await loadSettings(config);
  if (!isRunning(stateDir))
    throw new Refusal('conflict', 'Steward is not running, so there is no panel. Run: steward start');
  print(panelLink(address, await panelToken(stateDir)));
}
