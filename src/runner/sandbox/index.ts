import { openBubblewrap } from './bubblewrap.ts';
import { Launcher } from './launch.ts';
import type { Sandbox, SandboxPaths } from './sandbox.ts';
import { unconfined } from './unconfined.ts';

export { type RegistryAccess, registryAccess } from './registries.ts';
export type { Confined, ProcessSpec, Sandbox } from './sandbox.ts';

export interface SandboxOptions extends SandboxPaths {
  readonly kind: 'bubblewrap' | 'none';
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const launcher = await Launcher.open(options.dir, options.workplaces ?? []);
  return options.kind === 'none' ? unconfined(launcher) : openBubblewrap(launcher, options);
}
