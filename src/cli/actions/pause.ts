import * as pausing from '../../app/commands/pause.ts';
import type { Flags } from '../commands/options.ts';
import { runningOrNot } from '../open-operator.ts';
import { print } from '../terminal.ts';

export async function pause(flags: Flags): Promise<void> {
  const paused = await runningOrNot(flags, pausing.pause);
  print(
    paused
      ? 'Paused. Running turns finish; all else waits for `steward resume`.'
      : 'Steward is paused already.',
  );
}

export async function resume(flags: Flags): Promise<void> {
  print((await runningOrNot(flags, pausing.resume)) ? 'Resumed.' : 'Steward was not paused.');
}
