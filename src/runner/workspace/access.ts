import type { Terms } from '../control-api.ts';
import type { ProcessSpec, RegistryLogin, Sandbox } from '../sandbox/sandbox.ts';
import type { Directories } from './directories.ts';
import { historyDir } from './history.ts';

/** What work on a repository's code may use beside its own directories. */
export interface CommandAccess {
  readonly env: Readonly<Record<string, string>>;
  /** `workspace.env`. */
  readonly variables?: Readonly<Record<string, string>> | undefined;
  readonly hosts: readonly string[];
  readonly registries?: readonly string[];
  readonly logins?: readonly RegistryLogin[];
  /** `agent.mirrorLogins`. */
  readonly mirrorLogins?: 'private' | 'all' | undefined;
  readonly readable: readonly string[];
  /** Written into each new home, by their path there. */
  readonly homeFiles?: Readonly<Record<string, string>>;
}

/** A mirror's login may open private packages. A fork's code is a stranger's, and a public repository's work is published. */
export function accessUnder(
  { workspace, isFork, isPrivate }: Pick<Terms, 'workspace' | 'isFork' | 'isPrivate'>,
  access: CommandAccess,
): CommandAccess {
  const getsLogins = !isFork && (isPrivate || access.mirrorLogins === 'all');
  return { ...access, variables: workspace.env, ...(!getsLogins && { logins: [] }) };
}

/** Where a job, `prepare` or `check` runs. */
export function placeIn(
  sandbox: Sandbox,
  { repo, home, tmp }: Directories,
  access: CommandAccess,
): Omit<ProcessSpec, 'argv'> {
  return {
    ...access,
    env: { ...access.env, HOME: sandbox.fixedPaths?.home ?? home, TMPDIR: tmp },
    build: { repo, home },
    cwd: repo,
    writable: [repo, home, tmp],
    readable: [...access.readable, historyDir(repo)],
  };
}
