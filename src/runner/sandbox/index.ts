import { openBubblewrap } from './bubblewrap.ts';
import { Launcher, withVariables } from './launch.ts';
import { HostAccount } from './host-account.ts';
import type { Sandbox, SandboxOptions } from './sandbox.ts';
import { findToolchains, type Toolchains } from './toolchains/index.ts';

export { findDelegatedCgroup } from './limits/delegation.ts';
export { type RegistryAccess, registryAccess } from './registries/access.ts';
export type { Sandbox, SandboxOptions } from './sandbox.ts';

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { kind, mounts, operator = new HostAccount() } = options;
  const launcher = await Launcher.open(options);
  const toolchains = await findToolchains(operator, kind === 'none' ? ['/'] : mounts);
  return kind === 'none' ? unconfined(launcher, toolchains) : openBubblewrap(launcher, toolchains, options);
}

/** `agent.sandbox: none`: plain processes, which see all that the operator can, but not the operator's variables. */
function unconfined(launcher: Launcher, toolchains: Toolchains): Sandbox {
  const PATH = process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  return {
    fixedPaths: undefined,
    async spawn(spec) {
      const env = { PATH, LANG: 'C.UTF-8', ...(spec.build && toolchains.env), ...spec.env };
      const started = await launcher.launch({ ...spec, argv: withVariables(spec), env });
      return { ...started, freeze: () => Promise.resolve() };
    },
    close: () => launcher.close(),
  };
}
