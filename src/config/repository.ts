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
