import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import {
  Kysely,
  type KyselyPlugin,
  type Migration,
  Migrator,
  type RawBuilder,
  sql,
  SqliteDialect,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { SetupError } from '../domain/setup-error.ts';
import * as initial from './migrations/0001-initial.ts';
import * as unrecordedPosts from './migrations/0002-unrecorded-posts.ts';
import * as modelUsage from './migrations/0003-model-usage.ts';
import * as repositories from './migrations/0004-repositories.ts';
import * as statusComments from './migrations/0005-status-comments.ts';
import * as audit from './migrations/0006-audit.ts';
import * as memories from './migrations/0007-memories.ts';
import * as schedules from './migrations/0008-schedules.ts';
import * as batches from './migrations/0009-batches.ts';
import * as stats from './migrations/0010-stats.ts';
import * as api from './migrations/0011-api.ts';
import * as notifications from './migrations/0013-notifications.ts';
import * as ticketLists from './migrations/0014-ticket-lists.ts';
import type { Schema } from './schema.ts';

export type Db = Kysely<Schema>;

/** Only ever added to. A released migration never changes. */
const migrations: Record<string, Migration> = {
  '0001-initial': initial,
  '0002-unrecorded-posts': unrecordedPosts,
  '0003-model-usage': modelUsage,
  '0004-repositories': repositories,
  '0005-status-comments': statusComments,
  '0006-audit': audit,
  '0007-memories': memories,
  '0008-schedules': schedules,
  '0009-batches': batches,
  '0010-stats': stats,
  '0011-api': api,
  '0013-notifications': notifications,
  '0014-ticket-lists': ticketLists,
};

/** Kysely's own JSON plugin would also parse people's text that happens to look like JSON. */
const parseBodies: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  transformResult: ({ result }) => {
    for (const row of result.rows) if (typeof row.body === 'string') row.body = JSON.parse(row.body);
    return Promise.resolve(result);
  },
};

/** For the service: creates the ledger, or brings an older one up to date. */
export async function createDatabase(file: string): Promise<Db> {
  const db = connect(new Database(file));
  try {
    const behind = await isBehind(db, file);
    await sql`pragma journal_mode = wal`.execute(db);
    await sql`pragma synchronous = full`.execute(db);
    if (behind) await inTransaction(db, migrate);
    return db;
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

/** For commands, which never change the format under a running service. Nothing if there is no ledger yet. */
export async function openDatabase(file: string): Promise<Db | undefined> {
  if (!existsSync(file)) return undefined;
  const db = connect(new Database(file, { fileMustExist: true }));
  try {
    if (!(await isBehind(db, file))) return db;
    throw new SetupError(
      'machine',
      `The ledger ${file} is of an older format. Run \`steward start\` to upgrade it.`,
    );
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

/** Takes the write lock at once, since a command may be writing from another process. */
export function inTransaction<Result>(db: Db, work: (db: Db) => Promise<Result>): Promise<Result> {
  return db.connection().execute(async (connection) => {
    await sql`begin immediate`.execute(connection);
    try {
      const result = await work(connection);
      await sql`commit`.execute(connection);
      return result;
    } catch (error) {
      // On a full disk SQLite has rolled back by itself, and the first error is the one to report.
      await sql`rollback`.execute(connection).catch(() => undefined);
      throw error;
    }
  });
}

/** For `in`. One parameter holds the whole list, so it can be of any length. */
export function among<Value extends string | number>(values: readonly Value[]): RawBuilder<Value> {
  return sql`(select value from json_each(${JSON.stringify(values)}))`;
}

function connect(database: Database.Database): Db {
  // Kysely prepares each query anew, which costs as much as running it. SQLite renews one that a migration outdates.
  const statements = new LRUCache<string, Database.Statement>({
    max: 500,
    memoMethod: (text) => database.prepare(text),
  });
  const dialect = new SqliteDialect({
    database: {
      prepare: (text) => statements.memo(text),
      close: () => database.close(),
      get inTransaction() {
        return database.inTransaction;
      },
    },
  });
  return new Kysely<Schema>({ dialect, plugins: [parseBodies] });
}

async function isBehind(db: Db, file: string): Promise<boolean> {
  const applied = await appliedMigrations(db).catch((error: unknown) => {
    throw new SetupError(
      'machine',
      `Cannot read the ledger ${file} (${String(error)}). Restore it from a backup.`,
    );
  });
  if (applied.some((name) => !(name in migrations))) {
    throw new SetupError(
      'machine',
      `The ledger ${file} was written by a newer Steward. Upgrade Steward to open it.`,
    );
  }
  return applied.length < Object.keys(migrations).length;
}

async function appliedMigrations(db: Db): Promise<string[]> {
  const table = await sql`select 1 from sqlite_master where name = 'kysely_migration'`.execute(db);
  if (table.rows.length === 0) return [];
  const { rows } = await sql<{ name: string }>`select name from kysely_migration`.execute(db);
  return rows.map((row) => row.name);
}

async function migrate(db: Db): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: () => Promise.resolve(migrations) } });
  const { error } = await migrator.migrateToLatest();
  if (error) throw new Error('Could not migrate the ledger.', { cause: error });
}
