import { existsSync } from 'node:fs';
import { readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import Sqlite from 'better-sqlite3';

const suffixes = ['', '-wal', '-shm', '-journal'];

export interface DatabaseOptions {
  readonly database: string;
  readonly cli: string;
  /** Has the program make a new database in this file. */
  readonly make: (file: string) => Promise<void>;
  readonly log: (message: string) => void;
}

/** Leaves a database that this program can run on, or none. Call what it returns once the server is set up. */
export async function prepareDatabase(options: DatabaseOptions): Promise<() => Promise<void>> {
  const { database, cli, log } = options;
  const { size, mtimeMs } = await stat(cli);
  const program = `${await realpath(cli)} ${size} ${mtimeMs}\n`;
  const lastProgram = `${database}.program`;
  const unfinished = `${database}.unfinished`;

  const isWhole = existsSync(database) && !existsSync(unfinished);
  const isKnown = (await readFile(lastProgram, 'utf8').catch(() => '')) === program;
  if (isWhole && !isKnown && !(await fits(options))) {
    const aside = `${database}.until-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`;
    // The database itself goes last, so a move that is cut short is made again.
    for (const suffix of suffixes.toReversed()) {
      if (existsSync(database + suffix)) await rename(database + suffix, aside + suffix);
    }
    log(
      `${cli} cannot run on temporal.db, which another version of Temporal made. Workflows are rebuilt from ` +
        `the ledger. That version still shows their past timelines, in ${aside}.`,
    );
  }
  // The server makes its tables only in a file that is absent, so one whose making was cut short is useless.
  if (!existsSync(database) || existsSync(unfinished)) {
    await writeFile(unfinished, '');
    await remove(database);
  }
  return async () => {
    if (!isKnown) await writeFile(lastProgram, program);
    await rm(unfinished, { force: true });
  };
}

/** The server cannot migrate a file, and would miss a table or a column only once it needed it. */
async function fits({ database, make }: DatabaseOptions): Promise<boolean> {
  const sample = `${database}.sample`;
  await remove(sample);
  try {
    await make(sample);
    const present = new Set(readColumns(database));
    return readColumns(sample).every((column) => present.has(column));
  } finally {
    await remove(sample);
  }
}

function readColumns(file: string): unknown[] {
  const db = new Sqlite(file);
  try {
    const query = `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_xinfo(t.name) c WHERE t.type = 'table'`;
    return db.prepare(query).pluck().all();
  } catch (error) {
    if (error instanceof Sqlite.SqliteError && /CORRUPT|NOTADB/.test(error.code)) return [];
    throw error;
  } finally {
    db.close();
  }
}

async function remove(file: string): Promise<void> {
  for (const suffix of suffixes) await rm(file + suffix, { force: true });
}
