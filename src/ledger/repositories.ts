import type { Selectable } from 'kysely';
import { z } from 'zod';
import type { ForgeName, Repository, RepositoryKey } from '../domain/repository.ts';
import type { ListedRepository } from '../platforms/forge-account.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export interface RecordedRepository extends Repository {
  /** As last listed. A ledger of 0.1.0 has none until its repository is listed again. */
  readonly entry?: ListedRepository;
}

const columns = ['key', 'forge', 'id', 'name', 'former_names', 'is_private', 'state'] as const;
const names = z.array(z.string());

function toRepository({
  former_names,
  is_private,
  ...row
}: Pick<Selectable<Schema['repositories']>, (typeof columns)[number]>): Repository {
  return { ...row, isPrivate: is_private === 1, formerNames: names.parse(JSON.parse(former_names)) };
}

/** By name, those that are no longer served too. */
export async function allRepositories(db: Db, forge?: ForgeName): Promise<Repository[]> {
  const all = db.selectFrom('repositories').select(columns).orderBy('name').orderBy('forge');
  return (await (forge ? all.where('forge', '=', forge) : all).execute()).map(toRepository);
}

export async function recordedRepositories(db: Db): Promise<RecordedRepository[]> {
  const rows = await db
    .selectFrom('repositories')
    .select([...columns, 'body'])
    .orderBy('name')
    .execute();
  return rows.map(({ body, ...row }) => ({ ...toRepository(row), ...(body && { entry: body }) }));
}

export async function repositoriesWithOpenTickets(db: Db): Promise<Repository[]> {
  const open = db.selectFrom('tickets').select('repository').where('outcome', 'is', null);
  return (
    await db.selectFrom('repositories').select(columns).where('key', 'in', open).orderBy('name').execute()
  ).map(toRepository);
}

export async function findRepository(db: Db, key: RepositoryKey): Promise<Repository | undefined> {
  const row = await db.selectFrom('repositories').select(columns).where('key', '=', key).executeTakeFirst();
  return row && toRepository(row);
}

/** Those of these that are unread, archived or gone. */
export async function unservedAmong(
  db: Db,
  keys: readonly RepositoryKey[],
): Promise<Map<RepositoryKey, Repository>> {
  const named = db.selectFrom('repositories').select(columns).where('key', 'in', among(keys));
  const rows = await named.where('state', '!=', 'served').execute();
  return new Map(rows.map((row) => [row.key, toRepository(row)]));
}

/** Nothing is judged or sent there meanwhile, and nothing is lost. A chat, which has no key, never is. */
export async function isUnserved(db: Db, key: RepositoryKey | null | undefined): Promise<boolean> {
  return key ? (await unservedAmong(db, [key])).size > 0 : false;
}

/** When it came into its present state. */
export async function stateSince(db: Db, key: RepositoryKey): Promise<number> {
  return (
    (await db.selectFrom('repositories').select('since').where('key', '=', key).executeTakeFirst())?.since ??
    0
  );
}

/** One that is still unread is served only from now on. */
export async function servedSince({ db, now }: Tx, key: RepositoryKey): Promise<number> {
  return (await isUnserved(db, key)) ? now : stateSince(db, key);
}

export async function markStateChange({ db, now }: Tx, key: RepositoryKey): Promise<void> {
  await db.updateTable('repositories').set({ since: now }).where('key', '=', key).execute();
}

/** Adds or changes it. */
export async function storeRepository(
  db: Db,
  { formerNames, isPrivate, ...repository }: Repository,
  entry?: ListedRepository,
): Promise<void> {
  const row = {
    ...repository,
    body: entry && JSON.stringify(entry),
    former_names: JSON.stringify(formerNames),
    is_private: isPrivate ? 1 : 0,
  } as const;
  await db
    .insertInto('repositories')
    .values({ ...row, since: 0 })
    .onConflict((conflict) => conflict.column('key').doUpdateSet(row))
    .execute();
}
