import { openBubblewrap } from './bubblewrap.ts';
import { Launcher } from './launch.ts';
import type { Sandbox, SandboxPaths } from './sandbox.ts';

export { type RegistryAccess, registryAccess } from './registries.ts';
export type { Sandbox } from './sandbox.ts';

export interface SandboxOptions extends SandboxPaths {
  readonly kind: 'bubblewrap' | 'none';
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const launcher = await Launcher.open(options.dir, options.workplaces ?? []);
  return options.kind === 'none' ? unconfined(launcher) : openBubblewrap(launcher, options);
}

/** `agent.sandbox: none`: plain processes, which see all that the operator can, but not the operator's variables. */
function unconfined(launcher: Launcher): Sandbox {
  const PATH = process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  return {
    spawn: ({ argv, cwd, env }) => launcher.launch({ argv, cwd, env: { PATH, LANG: 'C.UTF-8', ...env } }),
    close: () => launcher.close(),
  };
}
