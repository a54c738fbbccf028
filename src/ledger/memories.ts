import { type SelectQueryBuilder, sql } from 'kysely';
import { idsInReply, memoryReplyStarts } from '../domain/memory-words.ts';
import { type Memory, memoryId, memoryNumber } from '../domain/memory.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { among, type Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

type MemoryRow = Schema['memories'];

const toMemory = ({ number, ...row }: MemoryRow): Memory => ({ id: memoryId(number), ...row });

/** A literal, or SQLite could not use a partial index. */
const standing = (db: Db): SelectQueryBuilder<Schema, 'memories', MemoryRow> =>
  db.selectFrom('memories').selectAll().where('state', '!=', sql.lit('forgotten'));

/** Those that are kept or proposed, oldest first. */
export async function readMemories(db: Db, repository: RepositoryKey): Promise<Memory[]> {
  return (await standing(db).where('repository', '=', repository).orderBy('number').execute()).map(toMemory);
}

export async function keptMemories(db: Db, repository: RepositoryKey): Promise<Memory[]> {
  return (await readMemories(db, repository)).filter(({ state }) => state === 'kept');
}

/** A page of those that are kept or proposed, newest first. */
export async function memoriesBefore(
  db: Db,
  before: number,
  limit: number,
  repositories?: readonly RepositoryKey[],
): Promise<(Memory & { position: number })[]> {
  const wanted = repositories ? standing(db).where('repository', 'in', among(repositories)) : standing(db);
  const rows = await wanted.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute();
  return rows.map((row) => ({ ...toMemory(row), position: row.number }));
}

/** In any state and any repository. */
export async function findMemory(db: Db, id: string): Promise<Memory | undefined> {
  const found = db.selectFrom('memories').selectAll();
  const row = await found.where('number', '=', memoryNumber(id) ?? 0).executeTakeFirst();
  return row && toMemory(row);
}

export async function readProposals(db: Db, ticket: string): Promise<Memory[]> {
  return (await db.selectFrom('memories').selectAll().where('ticket', '=', ticket).execute()).map(toMemory);
}

export async function storeMemory({ db }: Tx, { id, ...memory }: Memory): Promise<void> {
  await db
    .replaceInto('memories')
    .values({ number: memoryNumber(id) ?? 0, ...memory })
    .execute();
}

/** It passes over the ids that people were told in a time that the ledger has forgotten. */
export async function nextMemoryId(db: Db): Promise<string> {
  const last = await db.selectFrom('memories').select('number').orderBy('number', 'desc').limit(1).execute();
  const posts = await db
    .selectFrom('unrecorded_posts')
    .select('text')
    .where('is_foreign', '=', 0)
    .where((eb) => eb.or(memoryReplyStarts.map((start) => eb('text', 'like', `${start}M-%`))))
    .execute();
  const told = posts.flatMap(({ text }) =>
    (['noted', 'forgot', 'proposed'] as const).flatMap((what) => idsInReply(text, what)),
  );
  const highest = told.reduce((most, id) => Math.max(most, memoryNumber(id) ?? 0), last[0]?.number ?? 0);
  return memoryId(highest + 1);
}

/** Newest first. A repository has few, so this is no page. */
export async function proposedMemories(db: Db, repositories?: readonly RepositoryKey[]): Promise<Memory[]> {
  const all = db.selectFrom('memories').selectAll().where('state', '=', sql.lit('proposed'));
  const wanted = repositories ? all.where('repository', 'in', among(repositories)) : all;
  return (await wanted.orderBy('number', 'desc').execute()).map(toMemory);
}
