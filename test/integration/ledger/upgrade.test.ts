import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import Database from 'better-sqlite3';
import { sql } from 'kysely';
import { chainOf } from '../../../src/app/queries/index.ts';
import { statsOf } from '../../../src/app/queries/stats.ts';
import { recoverTickets } from '../../../src/app/recovery/recover-ledger.ts';
import { reconciled } from '../../../src/app/repositories/changes.ts';
import { reachedCap } from '../../../src/ledger/caps.ts';
import { createDatabase, type Db } from '../../../src/ledger/database.ts';
import { Ledger } from '../../../src/ledger/ledger.ts';
import { recordedRepositories } from '../../../src/ledger/repositories.ts';
import { planFor, readTicket } from '../../../src/ledger/tickets.ts';
import { readPosition } from '../../../src/ledger/triggers.ts';
import { allTimeUsage, usageToday } from '../../../src/ledger/usage.ts';
import { budgets } from '../../unit/domain/samples.ts';

const fixtures = path.join(import.meta.dirname, 'fixtures');

const schemaOf = async (db: Db) => (await sql`select sql from sqlite_master order by name`.execute(db)).rows;

for (const version of readdirSync(fixtures)) {
  describe(`a ledger of ${version}`, () => {
    let directory: string;
    let db: Db;
    before(async () => {
      directory = await mkdtemp(path.join(tmpdir(), 'steward-upgrade-'));
      await copyFile(path.join(fixtures, version, 'ledger.db'), path.join(directory, 'ledger.db'));
      const old = new Database(path.join(directory, 'ledger.db'));
      old.exec(`
        delete from spending;
        insert into spending values ('2026-01-01', 4), (date(), 1.5);
        update tickets set body = json_set(body, '$.cost', 2.5) where id = 'T-1'`);
      old.close();
      db = await createDatabase(path.join(directory, 'ledger.db'));
    });
    after(async () => {
      await db.destroy();
      await rm(directory, { recursive: true });
    });

    it('comes to have the same tables as a new one', async () => {
      const fresh = await createDatabase(':memory:');
      assert.deepEqual(await schemaOf(db), await schemaOf(fresh).finally(() => fresh.destroy()));
    });

    it("still tells each ticket's story", async () => {
      const [merged, stopped] = [await chainOf(db, 'T-1'), await chainOf(db, 'T-2')];

      assert.deepEqual([merged.outcome, stopped.outcome], ['merged', 'stopped']);
      assert.equal(merged.request.author, 'owner');
      assert.equal(merged.checks[0].commit, merged.pullRequests[0].head);
      assert.deepEqual(
        merged.replies.map(({ kind, state }) => `${kind} ${state}`),
        ['acknowledgement sent', 'result sent'],
      );
    });

    it("still counts its tickets' costs and its days' spending", async () => {
      const { cost, tokens } = await chainOf(db, 'T-1');
      const at = (caps, ticket) => reachedCap({ db, now: Date.now(), budgets: caps }, ticket);

      assert.deepEqual([cost, tokens, (await allTimeUsage(db)).cost], [2.5, null, 5.5]);
      assert.deepEqual(await at({ ticketCost: 2 }, 'T-1'), { cap: 'ticketCost', spent: 2.5, limit: 2 });
      assert.deepEqual(await at({ dailyCost: 1.5 }), { cap: 'dailyCost', spent: 1.5, limit: 1.5 });
    });

    it('has its tickets in the stats', async () => {
      const stats = await statsOf(db, { since: 'all' });
      const { requests, merged, closed, costPerMerged, reviewRounds, byModel } = stats;

      assert.deepEqual([requests, merged, closed, costPerMerged, reviewRounds], [3, 1, 0, 2.5, 0]);
      assert.deepEqual(stats.timeToAcknowledgement, { count: 3, median: 2.075, p90: 2.844 });
      assert.deepEqual([stats.timeToPullRequest.median, stats.timeToMerge.median], [7.461, 8]);
      assert.deepEqual([byModel[0].model, byModel[0].requests], [null, 3]);
    });

    it('keeps its ids, its cursor and its spending for the repository that it served, whatever is listed beside it', async () => {
      const known = await recordedRepositories(db);
      const listed = [
        { id: '1', number: 1, name: 'acme/a' },
        { id: known[0].id, number: 2, name: 'acme/docs' },
      ];
      const keys = reconciled('github', known, listed).repositories.map(({ key, name }) => `${key} ${name}`);
      const { repository, origin } = await readTicket(db, 'T-1');

      assert.deepEqual(keys, ['github acme/docs', 'github:1 acme/a']);
      assert.deepEqual([repository, origin.thread], ['github', 'github:1']);
      assert.ok(JSON.parse((await readPosition(db, 'github')).cursor));
      assert.equal((await usageToday(db, 'github')).cost, 1.5);
    });

    it('has its interrupted turn issued again', async () => {
      const ledger = new Ledger(db, { budgets, maxWorkers: 3, signal: () => undefined });

      await recoverTickets(ledger);

      const { move } = await ledger.transact((tx) => planFor(tx, 'T-3'));
      assert.deepEqual([move.kind, move.turn?.number], ['turn', 2]);
    });
  });
}
