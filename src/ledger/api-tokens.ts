// The API's named tokens. A revoked one keeps its row for a time, so that its holder can be told why it is refused.
import { createHash } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { TokenRights } from '../domain/token-rights.ts';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

export type TokenRow = Selectable<Schema['api_tokens']>;

/** A token is 192 random bits, so there is nothing for a slow hash or a salt to protect. */
const hashSecret = (secret: string): string => createHash('sha256').update(secret).digest('hex');

export async function addToken(
  { db, now }: Tx,
  name: string,
  secret: string,
  rights: TokenRights,
): Promise<TokenRow> {
  const row = { name, hash: hashSecret(secret), body: JSON.stringify(rights), created_at: now };
  return db.insertInto('api_tokens').values(row).returningAll().executeTakeFirstOrThrow();
}

export function tokenWithSecret(db: Db, secret: string): Promise<TokenRow | undefined> {
  return db.selectFrom('api_tokens').selectAll().where('hash', '=', hashSecret(secret)).executeTakeFirst();
}

export function tokenInForce(db: Db, name: string): Promise<TokenRow | undefined> {
  const named = db.selectFrom('api_tokens').selectAll().where('name', '=', name);
  return named.where('revoked_at', 'is', null).executeTakeFirst();
}

export async function hashesInForce(db: Db): Promise<Set<string>> {
  const rows = await db.selectFrom('api_tokens').select('hash').where('revoked_at', 'is', null).execute();
  return new Set(rows.map(({ hash }) => hash));
}

/** A page, newest first. */
export function tokensBefore(
  db: Db,
  before: number,
  limit: number,
): Promise<(TokenRow & { position: number })[]> {
  const tokens = db.selectFrom('api_tokens').selectAll().select('seq as position');
  return tokens.where('seq', '<', before).orderBy('seq', 'desc').limit(limit).execute();
}

export async function markUsed(db: Db, { seq }: TokenRow, now: number): Promise<void> {
  await db.updateTable('api_tokens').set({ used_at: now }).where('seq', '=', seq).execute();
}

/** Revokes the one with a name, or those made up to a time. Gives their names. */
export async function revokeTokens(
  { db, now }: Tx,
  which: { readonly name: string } | { readonly madeBy: number },
  why: string | null = null,
): Promise<string[]> {
  const inForce = db
    .updateTable('api_tokens')
    .set({ revoked_at: now, revoked_why: why })
    .where('revoked_at', 'is', null);
  const chosen =
    'name' in which
      ? inForce.where('name', '=', which.name)
      : inForce.where('created_at', '<=', which.madeBy);
  return (await chosen.returning('name').execute()).map(({ name }) => name);
}

export async function expireRevokedTokens(db: Db, before: number): Promise<void> {
  await db.deleteFrom('api_tokens').where('revoked_at', '<', before).execute();
}
