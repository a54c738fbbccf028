import { SetupError } from '../../domain/setup-error.ts';
import { Launcher } from './launch.ts';
import type { Sandbox } from './sandbox.ts';
import { unconfined } from './unconfined.ts';

export type { Confined, ProcessSpec, Sandbox } from './sandbox.ts';

export interface SandboxOptions {
  readonly kind: 'bubblewrap' | 'none';
  /** Its own scratch state. Opening it kills what an earlier sandbox with this directory left running. */
  readonly dir: string;
  /** Paths that stay unseen even where they lie under a mounted one. */
  readonly hidden: readonly string[];
  /** Further paths that every process may read. */
  readonly mounts: readonly string[];
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (options.kind !== 'none') throw new SetupError('settings', 'Set `agent.sandbox: none`.');
  return unconfined(await Launcher.open(options.dir));
}
