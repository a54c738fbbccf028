import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import Database from 'better-sqlite3';
import { sql } from 'kysely';
import { auditTrail } from '../../../src/app/queries/audit.ts';
import { queryChain } from '../../../src/app/queries/index.ts';
import { queryStats } from '../../../src/app/queries/stats.ts';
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
        update tickets set body = json_set(body, '$.cost', 2.5) where id = 'T-1';
        insert into prompts values (1, '{}', 'Saved scope', 1800000000001), (2, '{}', 'Restored revision 0', 1800000000003);
        insert into events (ticket, id, kind, body, at)
          values ('T-3', 'retry/1', 'retry', '{"kind":"retry","by":"the operator","text":"Again"}', 1800000000002)`);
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

    it('has in its audit trail what it knew, and says where that is not who or how', async () => {
      const { items } = await auditTrail(db, { limit: 50 }, {});
      assert.deepEqual(
        items
          .reverse()
          .map(({ who, way, action, ticket, subject }) => `${who} ${way} ${action} ${ticket ?? subject}`),
        [
          'operator settings policy.change v1-3dbca294',
          'github:owner thread ask T-1',
          'github:owner thread ask T-2',
          'github:owner thread stop T-2',
          'github:owner thread ask T-3',
          'operator unknown prompt.save scope',
          'operator unknown retry T-3',
          'operator unknown prompt.restore null',
        ],
      );
      assert.match(items[3].url, /issues\/3#issuecomment/);
      assert.deepEqual([items[6].detail, items[6].repository], ['Again', 'acme/docs']);
    });

    it("still tells each ticket's story", async () => {
      const [merged, stopped] = [await queryChain(db, 'T-1'), await queryChain(db, 'T-2')];

      assert.deepEqual([merged.outcome, stopped.outcome], ['merged', 'stopped']);
      assert.equal(merged.request.author, 'owner');
      assert.equal(merged.checks[0].commit, merged.pullRequests[0].head);
      assert.deepEqual(
        merged.replies.map(({ kind, state }) => `${kind} ${state}`),
        ['acknowledgement sent', 'result sent'],
      );
    });

    it("still counts its tickets' costs and its days' spending", async () => {
      const { cost, tokens } = await queryChain(db, 'T-1');
      const at = (caps, ticket) => reachedCap({ db, now: Date.now(), budgets: caps }, ticket);

      assert.deepEqual([cost, tokens, (await allTimeUsage(db)).cost], [2.5, null, 5.5]);
      assert.deepEqual(await at({ ticketCost: 2 }, 'T-1'), { cap: 'ticketCost', spent: 2.5, limit: 2 });
      assert.deepEqual(await at({ dailyCost: 1.5 }), { cap: 'dailyCost', spent: 1.5, limit: 1.5 });
    });

    it('has its tickets in the stats', async () => {
      const stats = await queryStats(db, { since: 'all' });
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
