import { coversName, type ForgeName, type Repository, type RepositoryKey } from './repository.ts';

/** A named repository is held by its key, so a renaming keeps it, and another that takes its name is not reached. */
export type RepositoryGrant =
  { readonly key: RepositoryKey } | { readonly pattern: string; readonly forge?: ForgeName | undefined };

/** What a caller of the API may do. */
export interface TokenRights {
  readonly readOnly: boolean;
  /** Nothing stands for all, and for what concerns the whole service. */
  readonly repositories?: readonly RepositoryGrant[] | undefined;
}

/** What has no repository concerns the whole service. */
export function reaches(
  { repositories }: TokenRights,
  repository: Pick<Repository, 'key' | 'forge' | 'name'> | undefined,
): boolean {
  if (!repositories) return true;
  if (!repository) return false;
  const { key, forge, name } = repository;
  return repositories.some((grant) =>
    'key' in grant ? grant.key === key : (grant.forge ?? forge) === forge && coversName(grant.pattern, name),
  );
}

export const tokenPrefix = 'stw_';

/** Only a token's hash is kept, so in a text it is known by its shape. */
export const tokenShape = /stw_[\da-f]{48}/g;
