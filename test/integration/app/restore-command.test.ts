import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import promises from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import { gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { backUp } from '../../../src/app/commands/backup.ts';
import * as restoring from '../../../src/app/commands/restore.ts';
import { auditTrail } from '../../../src/app/queries/audit.ts';
import { lockStateDir } from '../../../src/config/state-lock.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { createDatabase, openDatabase } from '../../../src/ledger/database.ts';
import { readFact, writeFact } from '../../../src/ledger/facts.ts';

const restore = (stateDir, file) => restoring.restore(stateDir, file, { who: 'user:dana', way: 'cli' });

describe('restoring a backup', () => {
  let dir, stateDir, ledger, backup;
  beforeEach(async () => {
    dir = fs.mkdtempSync(path.join(tmpdir(), 'steward-restore-'));
    stateDir = path.join(dir, 'state');
    ({ ledger } = statePaths(stateDir));
    backup = path.join(dir, 'backup.db');
    lockStateDir(stateDir).release();
    await mark('monday');
    await backUp(stateDir, backup);
    await mark('tuesday');
  });
  afterEach(() => fs.rmSync(dir, { recursive: true }));

  async function mark(day) {
    const db = await createDatabase(ledger);
    await writeFact(db, 'temporalUi', day);
    await db.destroy();
  }

  async function fact(name = 'temporalUi') {
    const db = await openDatabase(ledger);
    return readFact(db, name).finally(() => db.destroy());
  }

  function altered(statement) {
    const db = new Database(backup);
    db.exec(statement);
    db.close();
    return fs.readFileSync(backup);
  }

  it("sets aside what goes by ticket ids, and leaves tokens and people's files", async () => {
    for (const name of ['tickets/T-1/file', 'logs/T-1.jsonl', 'temporal.db', 'panel-token', 'notes.txt']) {
      fs.mkdirSync(path.dirname(path.join(stateDir, name)), { recursive: true });
      fs.writeFileSync(path.join(stateDir, name), name);
    }
    const before = fs.readFileSync(backup);

    const { setAside } = await restore(stateDir, backup);

    assert.deepEqual(fs.readdirSync(setAside), ['ledger.db', 'logs', 'temporal.db', 'tickets']);
    assert.deepEqual(fs.readdirSync(stateDir), [
      ...['.gitignore', path.basename(setAside), 'ledger.db', 'notes.txt', 'panel-token', 'service.lock'],
    ]);
    assert.equal(await fact(), 'monday');
    assert.equal(fs.statSync(ledger).mode & 0o777, 0o600);
    assert.ok(before.equals(fs.readFileSync(backup)));
  });

  async function killOnWednesday() {
    const killed = await createDatabase(ledger);
    await writeFact(killed, 'temporalUi', 'wednesday');
    const files = [ledger, `${ledger}-wal`].map((file) => [file, fs.readFileSync(file)]);
    await killed.destroy();
    for (const [file, bytes] of files) fs.writeFileSync(file, bytes);
  }

  it("loses none of a killed service's last changes when it is cut short, and can be run again", async () => {
    await killOnWednesday();
    const { rename } = promises;
    const dying = mock.method(promises, 'rename', (from, to) =>
      to === ledger ? Promise.reject(new Error('Killed.')) : rename(from, to),
    );
    syncBuiltinESMExports();
    await assert.rejects(restore(stateDir, backup), /Killed/).finally(() => {
      dying.mock.restore();
      syncBuiltinESMExports();
    });
    assert.equal(await fact(), 'wednesday');

    await restore(stateDir, backup);
    assert.equal(await fact(), 'monday');
    const db = await openDatabase(ledger);
    const { items } = await auditTrail(db, { limit: 9 }, {}).finally(() => db.destroy());
    assert.deepEqual(
      items.map(({ who, action }) => `${who} ${action}`),
      ['user:dana ledger.restore'],
    );
  });

  it("is undone from what it set aside, with a killed service's last changes", async () => {
    await killOnWednesday();

    const { setAside } = await restore(stateDir, backup);
    assert.equal(await fact(), 'monday');
    await restore(stateDir, path.join(setAside, 'ledger.db'));

    assert.equal(await fact(), 'wednesday');
    assert.ok(await fact('backedUpAt'), 'the next start reads all that followed');
  });

  it('needs no state directory, and replaces a ledger that cannot be read', async () => {
    fs.rmSync(stateDir, { recursive: true });
    assert.deepEqual(await restore(stateDir, backup), { setAside: null });

    for (const file of [ledger, `${ledger}-wal`]) fs.writeFileSync(file, 'garbage');
    await restore(stateDir, backup);
    assert.equal(await fact(), 'monday');
  });

  it("takes a ledger of 0.1.0's", async () => {
    await restore(stateDir, path.join(import.meta.dirname, '../ledger/fixtures/0.1.0/ledger.db'));

    const db = await openDatabase(ledger);
    assert.ok(await db.selectFrom('tickets').select('id').where('id', '=', 'T-1').executeTakeFirst());
    await db.destroy();
  });

  const unfit = {
    'that is empty': [() => '', /is no ledger/],
    'that is compressed': [(whole) => gzipSync(whole), /is no ledger.*unpack it/],
    "of another program's": [() => altered('drop table receipts'), /is no ledger/],
    'that is cut short': [(whole) => whole.subarray(0, whole.length / 2), /damaged or cut short/],
    'with a damaged page': [(whole) => whole.fill(0xff, 20_480, 24_576), /damaged or cut short/],
    'of a newer Steward': [
      () => altered("insert into kysely_migration values ('9999-later', '2099-01-01')"),
      /backup\.db was written by a newer Steward/,
    ],
  };
  for (const [kind, [spoil, refusal]] of Object.entries(unfit)) {
    it(`refuses a file ${kind}, and changes nothing`, async () => {
      fs.writeFileSync(backup, spoil(fs.readFileSync(backup)));
      const before = fs.readdirSync(stateDir);

      await assert.rejects(restore(stateDir, backup), refusal);

      assert.deepEqual([fs.readdirSync(stateDir), await fact()], [before, 'tuesday']);
    });
  }

  it('refuses a folder, a missing file and the ledger itself', async () => {
    await assert.rejects(restore(stateDir, dir), /is no file/);
    await assert.rejects(restore(stateDir, `${backup}.gone`), /is no file/);
    await assert.rejects(restore(stateDir, ledger), /is the ledger itself/);
  });
});
