import type { ForgeConventions } from '../platforms/forge.ts';
import { giteaForgeConventions } from '../platforms/gitea/conventions.ts';
import { githubForgeConventions } from '../platforms/github/conventions.ts';
import type { ForgeOptions } from '../platforms/shared/connection.ts';
import type { Settings } from './settings.ts';

export const publicApiUrl = 'https://api.github.com';

export interface RepositoryAddress {
  /** `owner/name`, in lower case. */
  readonly name: string;
  /** Set where a URL names a host other than github.com. */
  readonly host?: string;
}

/** Reads `owner/name`, or a repository's web or clone address. */
export function readRepository(written: string): RepositoryAddress | undefined {
  const [, host, name] =
    /^(?:(?:[a-z]+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+\/|[:/]))?(\w[\w-]*\/[\w.-]+?)(?:\.git)?\/?$/.exec(
      written.toLowerCase(),
    ) ?? [];
  if (!name) return undefined;
  return !host || /^((www|ssh)\.)?github\.com$/.test(host) ? { name } : { name, host };
}

export interface ConfiguredForge
  extends ForgeConventions, Pick<ForgeOptions, 'repository' | 'requestTimeout'> {
  /** Of its section, and of its source. */
  readonly name: 'github' | 'gitea';
}

/** The repository that the settings name, and its forge's habits, for code that has no connection. */
export function configuredForge({ github, gitea }: Settings): ConfiguredForge {
  const { repository, requestTimeout } = github ?? gitea;
  return gitea
    ? { ...giteaForgeConventions, name: 'gitea', repository, requestTimeout }
    : { ...githubForgeConventions, name: 'github', repository, requestTimeout };
}
