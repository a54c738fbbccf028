import type { Launcher } from './launch.ts';
import type { Sandbox } from './sandbox.ts';

/** `agent.sandbox: none`: plain processes, which see all that the operator can, but not the operator's variables. */
export function unconfined(launcher: Launcher): Sandbox {
  const PATH = process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
  return {
    spawn: ({ argv, cwd, env }) => launcher.launch({ argv, cwd, env: { PATH, LANG: 'C.UTF-8', ...env } }),
    close: () => launcher.close(),
  };
}
