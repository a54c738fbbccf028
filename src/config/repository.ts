import type { Forge, ForgeConventions } from '../platforms/forge.ts';
import { githubForgeConventions } from '../platforms/github/conventions.ts';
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

/** The repository that the settings name, and its forge's habits, for code that has no connection. */
export function configuredForge({ github }: Settings): ForgeConventions & Pick<Forge, 'repository'> {
  return { ...githubForgeConventions, repository: github.repository };
}
