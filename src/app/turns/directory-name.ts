import type { RepositoryContext } from '../context.ts';

/**
 * What a runner or a router keeps a repository's files under. It is not the key, since a runner can outlive a ledger,
 * and another ledger may give the same key to another repository.
 */
export function checkoutDirectoryName({ forge }: Pick<RepositoryContext, 'forge'>): string {
  // Gitea's ids have spaces, and a runner takes only a plain name.
  return `${forge.name}-${forge.repositoryId}`.replaceAll(/\W/g, '-');
}
