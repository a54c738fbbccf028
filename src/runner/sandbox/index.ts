import { openBubblewrap } from './bubblewrap.ts';
import { Launcher } from './launch.ts';
import type { Sandbox, SandboxOptions } from './sandbox.ts';

export { findDelegatedCgroup } from './limits/delegation.ts';
export { type RegistryAccess, registryAccess } from './registries/access.ts';
export type { Sandbox, SandboxOptions } from './sandbox.ts';

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const launcher = await Launcher.open(options);
  return options.kind === 'none' ? unconfined(launcher) : openBubblewrap(launcher, options);
}

/** `agent.sandbox: none`: plain processes, which see all that the operator can, but not the operator's variables. */
function unconfined(launcher: Launcher): Sandbox {
  const PATH = process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  return {
    spawn: (spec) => launcher.launch({ ...spec, env: { PATH, LANG: 'C.UTF-8', ...spec.env } }),
    close: () => launcher.close(),
  };
}
