import type { Context } from 'hono';
import type { FC } from 'hono/jsx';
import { type RepositoryFilter, repositoryFilter } from '../../../app/queries/index.ts';
import { labelRepositories } from '../../../domain/repository.ts';
import type { Db } from '../../../ledger/database.ts';
import { allRepositories } from '../../../ledger/repositories.ts';

/** Any other can still be typed. */
const mostSuggested = 200;

/** Which repositories a page shows. */
export interface RepositoryScope {
  /** Only then do pages show or offer any. */
  readonly areSeveral: boolean;
  readonly names: readonly string[];
  /** The name or pattern in the address, and the repositories that it covers. */
  readonly written: string | undefined;
  readonly keys: RepositoryFilter;
}

export async function scopeIn({ req }: Context, db: Db): Promise<RepositoryScope> {
  const names = [...new Set(labelRepositories(await allRepositories(db)).values())];
  const given = req.query('repository')?.trim();
  const written = given === '' ? undefined : given;
  return { areSeveral: names.length > 1, names, written, keys: await repositoryFilter(db, written) };
}

/** A page's address, which keeps the filter. */
export function scopedLink(
  { written }: RepositoryScope,
  path: string,
  parameters: Readonly<Record<string, string>> = {},
): string {
  const query = new URLSearchParams({ ...parameters, ...(written && { repository: written }) }).toString();
  return query ? `${path}?${query}` : path;
}

/** Keeps the page's other filters, and starts again at its newest rows. */
export const RepositoryPicker: FC<{ c: Context; scope: RepositoryScope }> = ({ c, scope }) => {
  const kept = Object.entries(c.req.query()).filter(([name]) => name !== 'repository' && name !== 'before');
  return (
    <form id="repository-filter" action={c.req.path}>
      {kept.map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      <input
        id="repository"
        type="search"
        name="repository"
        value={scope.written}
        list="repositories"
        aria-label="Repository, or a pattern"
        placeholder="All repositories"
      />
      <RepositoryNames scope={scope} />
    </form>
  );
};

/** What an input with `list="repositories"` suggests. */
export const RepositoryNames: FC<{ scope: RepositoryScope }> = ({ scope }) => (
  <datalist id="repositories">
    {scope.names.slice(0, mostSuggested).map((name) => (
      <option value={name} />
    ))}
  </datalist>
);
