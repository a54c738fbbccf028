import { isoTime } from '../../domain/time.ts';
import { type TokenRow, tokensBefore } from '../../ledger/api-tokens.ts';
import type { Db } from '../../ledger/database.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { type RepositoryLabels, repositoryLabels } from './repositories.ts';

export interface TokenView {
  readonly name: string;
  readonly readOnly: boolean;
  /** Names and patterns. Null for a token that has them all. */
  readonly repositories: string[] | null;
  readonly createdAt: string;
  /** To the hour. */
  readonly usedAt: string | null;
  readonly revokedAt: string | null;
  /** Where no person revoked it. */
  readonly revokedBecause: string | null;
}

export async function queryTokens(db: Db, page: PageRequest): Promise<Page<TokenView>> {
  const label = await repositoryLabels(db);
  return paged(
    page,
    (before, limit) => tokensBefore(db, before, limit),
    (row) => tokenView(row, label),
  );
}

export function tokenView(row: TokenRow, label: RepositoryLabels): TokenView {
  const { readOnly, repositories } = row.body;
  const names = repositories?.map((grant) =>
    'key' in grant ? label(grant.key) : [grant.forge, grant.pattern].filter(Boolean).join(':'),
  );
  return {
    name: row.name,
    readOnly,
    repositories: names ?? null,
    createdAt: isoTime(row.created_at),
    usedAt: row.used_at === null ? null : isoTime(row.used_at),
    revokedAt: row.revoked_at === null ? null : isoTime(row.revoked_at),
    revokedBecause: row.revoked_why,
  };
}

export function rightsInWords({ readOnly, repositories }: TokenView): string {
  return `${readOnly ? 'read only' : 'read and write'}, in ${repositories?.join(', ') ?? 'all repositories'}`;
}
