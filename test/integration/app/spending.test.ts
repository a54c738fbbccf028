import assert from 'node:assert/strict';
import { CompiledQuery } from 'kysely';
import { queryChain } from '../../../src/app/queries/chain.ts';
import { admitRequest } from '../../../src/app/scheduling/spending.ts';
import { readEval } from '../../../src/ledger/evals.ts';
import { expireModelRequests } from '../../../src/ledger/expiry.ts';
import { allTimeUsage, evalAccount, readAccountUsage, usageToday } from '../../../src/ledger/usage.ts';
import { heard, message, minutes, modelRequest } from '../../unit/domain/samples.ts';
import { ready } from '../../unit/domain/story.ts';
import { record } from '../../unit/ledger/memory-ledger.ts';
import { modelDesks } from './model-desk.ts';

const day = 24 * 60 * minutes;
const rowsOf = async (db, table) => (await db.selectFrom(table).selectAll().execute()).length;

describe('metering', () => {
  const open = modelDesks();

  it('counts a request once, lets stated usage replace an estimate, and adds no event', async () => {
    const desk = await open();
    const id = await desk.working();
    const events = await rowsOf(desk.db, 'events');

    await desk.spend(id, 9, { id: 'a', estimated: true });
    for (let times = 0; times < 2; times++) await desk.spend(id, 0.7, { id: 'a' });
    await desk.spend(id, 9, { id: 'a', estimated: true });
    await desk.spend(id, 0.1);
    await desk.take(id, { kind: 'stop', by: 'owner' });
    await desk.spend(id, 0.2);

    const { cost, tokens, requests, estimatedRequests } = await queryChain(desk.db, id);
    assert.deepEqual([cost, requests, estimatedRequests], [1, 3, 0]);
    assert.deepEqual(tokens, { input: 3000, output: 600, cacheRead: 90, cacheWrite: 12 });
    assert.deepEqual(
      [await rowsOf(desk.db, 'model_requests'), await rowsOf(desk.db, 'events')],
      [3, events + 1],
    );
  });

  it('shows an unknown price as unknown, which no default cap stops or warns of', async () => {
    const desk = await open({ ticketCost: 20, dailyCost: 200 });
    const id = await desk.working();
    const shown = async () =>
      queryChain(desk.db, id).then(({ cost, unpricedRequests }) => [cost, unpricedRequests]);

    assert.deepEqual(await shown(), [0, 0]);
    assert.equal(await desk.spend(id, undefined), undefined);
    assert.deepEqual([await shown(), await desk.problems()], [[null, 1], []]);
    await desk.spend(id, 0.5);
    assert.deepEqual(await shown(), [0.5, 1]);
  });

  it("counts an outside agent's report once, and warns while a written cap cannot count its work", async () => {
    const desk = await open({ ticketCost: 2, writtenCaps: ['ticketCost'] });
    const id = await desk.working();

    await (await desk.tryEval(await desk.queueEval('github:7'))).reported(undefined);
    assert.deepEqual(await desk.problems(), []);
    await desk.api.spent(id, 0, 'first');
    assert.match((await desk.problems()).join(), /^costUnreported: budgets.ticketCost/);
    for (let times = 0; times < 2; times++) await desk.api.spent(id, 0.5, 'second');

    const { cost, tokens } = await readAccountUsage(desk.db, id);
    assert.deepEqual([cost, tokens, await desk.problems()], [0.5, null, []]);
  });

  it("gives an Eval's cost to the Eval and the day, and ignores its agent's own figure behind the gateway", async () => {
    const desk = await open();
    const id = await desk.queueEval('github:7');
    const meter = await desk.tryEval(id);

    await meter.record(modelRequest({ cost: 0.01 }));
    await meter.reported(5);

    assert.deepEqual(
      [(await readAccountUsage(desk.db, evalAccount(id))).cost, (await usageToday(desk.db)).cost],
      [0.01, 0.01],
    );
  });

  it('keeps a request on its first day, and its cost after its row has expired', async () => {
    const desk = await open();
    const id = await desk.working();
    await desk.spend(id, 3, { id: 'a', estimated: true });
    desk.now += day;
    await desk.spend(id, 1, { id: 'a' });
    assert.equal((await usageToday(desk.db)).cost, 0);

    desk.now += day;
    await desk.spend(id, 2);
    await expireModelRequests(desk.ledger, desk.now);

    assert.equal(await rowsOf(desk.db, 'model_requests'), 1);
    assert.deepEqual(
      [(await readAccountUsage(desk.db, id)).cost, (await allTimeUsage(desk.db)).cost],
      [3, 3],
    );
  });

  it('has totals for counters that do not fall when an estimate is replaced', async () => {
    const desk = await open();
    const id = await desk.working();
    const seen = [];
    for (const [cost, request] of [
      [3, { id: 'a', estimated: true }],
      [1, { id: 'a' }],
      [2, { id: 'b', estimated: true }],
    ]) {
      await desk.spend(id, cost, request);
      seen.push(await allTimeUsage(desk.db));
    }
    desk.now += 60 * minutes;
    seen.push(await allTimeUsage(desk.db));

    assert.deepEqual(
      seen.map(({ cost, tokens }) => [cost, tokens?.input ?? 0]),
      [
        [0, 0],
        [1, 1000],
        [1, 1000],
        [3, 2000],
      ],
    );
  });

  it('admits a request with two look-ups by key: the totals, and the batch', async () => {
    const { db, ledger } = await open({ ticketCost: 1, dailyCost: 1 });
    const asked = [];
    const watched = db.withPlugin({
      transformQuery: ({ node, queryId }) => (asked.push(db.getExecutor().compileQuery(node, queryId)), node),
      transformResult: async ({ result }) => result,
    });

    await admitRequest({ db: watched, options: ledger.options }, 'T-1');

    const plans = [];
    for (const { sql, parameters } of asked) {
      const { rows } = await db.executeQuery(CompiledQuery.raw(`explain query plan ${sql}`, parameters));
      plans.push(...rows.map(({ detail }) => detail));
    }
    assert.deepEqual(plans, [
      'SEARCH usage USING PRIMARY KEY (account=?)',
      'SEARCH tickets USING INDEX sqlite_autoindex_tickets_1 (id=?)',
    ]);
  });
});

describe("a ticket's cost cap", () => {
  const open = modelDesks();
  const capped = { kind: 'capped', cap: 'ticketCost' };

  it('ends the turn, and a retry or a reply lets it spend as much again', async () => {
    const desk = await open({ ticketCost: 0.8 });
    const [id, other] = [await desk.working(), await desk.working()];
    const reply = message();
    await desk.ledger.transact((tx) => record(tx, reply));

    for (const goOn of [{ kind: 'retry', by: 'owner', text: '' }, heard(reply)]) {
      assert.deepEqual([await desk.spend(id, 0.7), await desk.api.admitRequest(id)], [undefined, undefined]);
      assert.deepEqual(
        [await desk.spend(id, 0.1), await desk.api.admitRequest(id)],
        ['ticketCost', 'ticketCost'],
      );
      await desk.end(id, capped);
      await desk.sweep(day);
      assert.deepEqual(await desk.stages(id, other), ['blocked', 'working']);

      await desk.take(id, goOn);
      if (goOn.kind === 'retry') await desk.take(id, { kind: 'assignmentEnded' });
      assert.ok(await desk.begin(id));
    }
    assert.deepEqual(
      (await desk.said()).map((text) => /has cost (\S+),/.exec(text)[1]),
      ['$0.80', '$1.60'],
    );
  });

  it("lets paid work be delivered, and blocks an outside agent's next turn", async () => {
    const desk = await open({ ticketCost: 1 });
    const [delivering, unfinished] = [await desk.working(), await desk.working()];
    await desk.take(delivering, { kind: 'reported', report: ready() });
    await desk.spend(delivering, 1);
    await desk.end(delivering, capped);
    await desk.api.spent(unfinished, 1, 'a');
    await desk.end(unfinished, { kind: 'finished' });

    assert.equal(await desk.begin(unfinished), false);
    assert.equal((await desk.ticket(delivering)).delivery.next, 'inspect');
    assert.deepEqual(await desk.stages(delivering, unfinished), ['working', 'blocked']);
  });

  it('does not block for an estimate that proved too high', async () => {
    const desk = await open({ ticketCost: 1, dailyCost: 1 });
    const [id, other] = [await desk.working(), await desk.working()];
    await desk.spend(id, 5, { id: 'a', estimated: true });
    await desk.spend(id, 0.5, { id: 'a' });
    await desk.end(id, capped);
    assert.deepEqual(
      [await desk.begin(id), await desk.stages(other), await desk.said()],
      [true, ['working'], []],
    );
  });
});

describe('the daily cost cap', () => {
  const open = modelDesks();

  async function reached() {
    const desk = await open({ dailyCost: 2 });
    const ids = [await desk.working(), await desk.working(), await desk.accept()];
    const running = await desk.tryEval(await desk.queueEval('github:7'));
    await desk.spend(ids[1], 1.5);
    assert.equal(await desk.spend(ids[0], 0.5), 'dailyCost');
    await desk.end(ids[0], { kind: 'capped', cap: 'dailyCost' });
    assert.equal(await desk.begin(ids[2]), false);
    assert.deepEqual([await running.admit(), running.signal.aborted], ['dailyCost', true]);
    assert.ok(await desk.ledger.transact((tx) => running.waitsOut(tx)));
    for (const id of [await desk.queueEval('github:1'), await desk.queueEval('github:8', 'inferred')])
      assert.equal(await desk.tryEval(id), undefined);
    return { desk, ids, threads: ['github:1', 'github:7', 'github:8'] };
  }

  it('ends every turn, holds Evals without a try, and is said once a thread', async () => {
    const { desk, ids, threads } = await reached();
    await desk.take(ids[0], { kind: 'retry', by: 'owner', text: '' });
    await desk.take(ids[0], { kind: 'assignmentEnded' });
    assert.equal(await desk.begin(ids[0]), false);
    desk.signals.length = 0;
    await desk.sweep(minutes);

    assert.deepEqual(await desk.stages(...ids), ['blocked', 'blocked', 'blocked']);
    assert.deepEqual([await desk.judging(...threads), (await readEval(desk.db, 1)).tries], [[], 0]);
    assert.deepEqual(
      desk.signals.filter(({ workflow }) => workflow === 'thread'),
      [],
    );
    const said = await Promise.all(threads.map((thread) => desk.said(thread)));
    assert.deepEqual(
      said.map(({ length }) => length),
      [1, 1, 0],
    );
    for (const text of said.flat()) assert.match(text, /by myself[^]*has cost \$2\.00[^]*budgets\.dailyCost/);
    assert.match((await desk.problems()).join('\n'), /^dailyCap: .*until 2027-01-02T00:00:00.000Z.*$/);
  });

  for (const [when, lift] of [
    ['the day turns', (desk) => (desk.now += day / 2)],
    ['it is raised', (desk) => desk.ledger.changeCaps({ budgets: { dailyCost: 3, writtenCaps: [] } })],
  ]) {
    it(`lets all go on by itself when ${when}`, async () => {
      const { desk, ids, threads } = await reached();

      lift(desk);
      await desk.sweep();

      for (const id of ids) assert.ok(await desk.begin(id));
      assert.deepEqual([await desk.judging(...threads), await desk.problems()], [threads, []]);
    });
  }
});
