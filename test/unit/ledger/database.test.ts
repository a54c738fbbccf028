import assert from 'node:assert/strict';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { createDatabase, openDatabase } from '../../../src/ledger/database.ts';
import { readInstallation } from '../../../src/ledger/facts.ts';

describe("the ledger's file", () => {
  let directory: string;
  let file: string;
  beforeEach(async () => {
    directory = await mkdtemp(path.join(tmpdir(), 'steward-ledger-'));
    file = path.join(directory, 'ledger.db');
  });
  afterEach(() => rm(directory, { recursive: true }));

  async function assertRefusedUntouched(message: RegExp) {
    const bytes = await readFile(file);
    for (const open of [createDatabase, openDatabase])
      await assert.rejects(open(file), { name: 'SetupError', message });
    assert.ok(bytes.equals(await readFile(file)));
    assert.deepEqual(await readdir(directory), ['ledger.db']);
  }

  it('is made by the service only, and keeps its facts', async () => {
    assert.equal(await openDatabase(file), undefined);
    const names = new Set<string>();
    for (const open of [createDatabase, createDatabase, openDatabase]) {
      const db = await open(file);
      assert.ok(db);
      names.add(await readInstallation(db));
      await db.destroy();
    }
    assert.equal(names.size, 1);
  });

  it('is refused untouched if a newer version wrote it', async () => {
    const db = await createDatabase(file);
    await sql`insert into kysely_migration values ('9999-future', '2099-01-01')`.execute(db);
    await db.destroy();
    await assertRefusedUntouched(/newer Steward\. Upgrade/);
  });

  it('is refused untouched if it is no database', async () => {
    await writeFile(file, 'Some other file. '.repeat(100));
    await assertRefusedUntouched(/Restore it from a backup/);
  });
});
