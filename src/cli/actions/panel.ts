import { panelLink, panelToken } from '../../panel/token.ts';
import { isRunning } from '../../service/lock.ts';
import { Refusal } from '../../service/queries/refusal.ts';
import { loadSettings } from '../../service/settings/index.ts';
import type { Flags } from '../commands/options.ts';
import { print } from '../terminal.ts';

export async function panel({ config }: Flags): Promise<void> {
  const { stateDir, panel: address } = await loadSettings(config);
  if (!isRunning(stateDir))
    throw new Refusal('conflict', 'Steward is not running, so there is no panel. Run: steward start');
  print(panelLink(address, await panelToken(stateDir)));
}
