import assert from 'node:assert/strict';
import { reviewBatches } from '../../../src/app/batches/review-batches.ts';
import { ask, reply } from '../../../src/app/commands/ask.ts';
import { retryBatch, startBatch, stopBatch } from '../../../src/app/commands/batches.ts';
import { batchDetail, queryBatches, openBatches, previewBatch } from '../../../src/app/queries/batches.ts';
import { admitEval } from '../../../src/app/scheduling/eval-meter.ts';
import {
  admitEvalRequest,
  admitRequest,
  recordEvalRequest,
  recordTicketRequest,
  reviewDailyCap,
} from '../../../src/app/scheduling/spending.ts';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import { admitTurn, applyTurnEnd } from '../../../src/app/scheduling/turn-gate.ts';
import { expireFilteredTriggers } from '../../../src/ledger/expiry.ts';
import { storeRepository } from '../../../src/ledger/repositories.ts';
import { readMandate } from '../../../src/ledger/tickets.ts';
import { eventually } from '../../support/eventually.ts';
import * as sample from '../../unit/domain/samples.ts';
import { type Rig, rigged } from './rig.ts';

describe('a batch', () => {
  const stage = rigged();
  const order = { pattern: 'acme/lib-*', text: 'Add a licence.' };
  const tokens = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
  let rig: Rig;
  let requests = 0;

  async function open(size: number, { maxWorkers = 9, budgets = {}, backup = '' } = {}) {
    if (!backup) for (let n = 1; n <= size; n++) stage.github.addRepository(`acme/lib-${n}`);
    const settings = {
      github: { repositories: ['acme/*'] },
      maxWorkers,
      budgets: { ...sample.budgets, ...budgets },
    };
    rig = await stage.start({ settings, backup });
  }
  const transact = (work) => rig.app.ledger.transact(work);
  const detail = () => batchDetail(rig.db, 'B-1');
  const request = (cost) => ({ id: `r${++requests}`, model: 'm', tokens, cost, estimated: false });
  const spend = (id, cost) => transact((tx) => recordTicketRequest(tx, id, request(cost)));

  /** Lets all begin that may, and gives the counts. */
  async function settled() {
    await transact(reviewBatches);
    do await rig.settle(0);
    while ((await detail()).counts.judging);
    return (await detail()).counts;
  }
  async function start(change = {}) {
    await startBatch(rig.operator, { ...order, ...change });
    return settled();
  }
  async function end(state: 'dropped' | 'failed', ...ids: string[]) {
    for (const id of ids) await rig.turn(id, { state, summary: `It ${state}.` });
    return settled();
  }
  async function endAtCap(id: string, cap: string) {
    const result = { ending: { kind: 'capped', cap }, read: [] };
    const { epoch } = await rig.ticket(id);
    await transact((tx) => applyTurnEnd(tx, id, { kind: 'turnEnded', epoch, result }));
  }
  const audited = async () =>
    (await rig.db.selectFrom('audit').select(['action', 'ticket']).where('subject', 'like', 'B-%').execute())
      .map(({ action, ticket }) => (ticket ? `${action} ${ticket}` : action))
      .sort();

  it('refuses bad input before anything starts', async () => {
    await open(1);
    const refused = (change, pattern) =>
      assert.rejects(startBatch(rig.operator, { ...order, ...change }), pattern);

    await refused({ pattern: 'other/*' }, /no repository that matches "other\/\*"/);
    await refused({ text: ' \n' }, /request is empty/);
    await refused({ text: 'Remember: use pnpm' }, /steward memories add/);
    await assert.rejects(ask(rig.operator, '@steward-bot remember: use pnpm'), /steward memories add/);
    await assert.rejects(reply(rig.operator, 'B-1', 'Yes.'), /batch's tickets, see: steward show B-1/);
    await assert.rejects(reply(rig.operator, 'M-1', 'Yes.'), /steward help memories/);
    await refused({ repositories: [] }, /1 to 500 repositories/);
    await refused({ repositories: ['acme/lib-1', 'acme/docs'] }, /"acme\/docs" is not among/);
    for (const budget of [0, -1, NaN, Infinity]) await refused({ budget }, /budget must be a number/);
    await transact(async ({ db }) => {
      for (let n = 0; n <= 501; n++) {
        const repository = {
          key: `github:9${n}00`,
          forge: 'github',
          id: `9${n}00`,
          formerNames: [],
          isPrivate: true,
        };
        await storeRepository(db, { ...repository, name: `big/r${n}`, state: n ? 'served' : 'archived' });
      }
    });
    await refused({ pattern: 'big/*' }, /matches 501 repositories, and a batch takes 500 at most/);
    await refused({ pattern: 'big/r0*' }, /archived or no longer served/);

    assert.deepEqual([(await queryBatches(rig.db, { limit: 9 })).items, await audited()], [[], []]);
  });

  it('starts exactly the list that was shown, once for each key', async () => {
    await open(2);
    const { repositories } = await previewBatch(rig.db, order.pattern);
    stage.github.addRepository('acme/lib-new');
    await eventually(() =>
      rig.poll().then(async () => (await previewBatch(rig.db, order.pattern)).repositories.length === 3),
    );

    for (let count = 0; count < 2; count++)
      assert.equal(await startBatch(rig.operator, { ...order, repositories, key: 'k' }), 'B-1');

    assert.deepEqual(
      (await detail()).members.map(({ repository }) => repository),
      ['acme/lib-1', 'acme/lib-2'],
    );
    await assert.rejects(startBatch(rig.operator, { ...order, text: 'Else.', key: 'k' }), /started B-1/);
    assert.deepEqual(await audited(), ['batch.start']);
    const [first] = rig.app.repositories.served().filter(({ name }) => name === 'acme/lib-1');
    await assert.rejects(batchDetail(rig.db, 'B-1', [first.key]), /There is no batch B-1/);
    assert.deepEqual(await openBatches(rig.db, { within: [first.key] }), []);
    assert.equal((await openBatches(rig.db, { touching: [first.key] })).length, 1);
  });

  it('pauses when the first few fail, and a retry takes only those and goes on', async () => {
    await open(5);
    assert.deepEqual(await start(), { working: 3, waiting: 2 });
    await assert.rejects(retryBatch(rig.operator, 'B-1'), /not paused, and has failed in no repository/);

    await end('dropped', 'T-1');
    assert.deepEqual(await end('failed', 'T-2', 'T-3'), { unchanged: 1, failed: 2, waiting: 2 });
    assert.match(
      await rig.problem('batchPaused'),
      /B-1 is paused, .* first repositories .* steward retry B-1$/,
    );

    assert.deepEqual(await retryBatch(rig.operator, 'b-1', { note: 'Mended.' }), { id: 'B-1', retried: 2 });
    assert.deepEqual(await settled(), { unchanged: 1, working: 4 });
    assert.deepEqual((await rig.ticket('T-2')).notes.at(-1), { kind: 'retry', by: 'B-1', text: 'Mended.' });
    assert.equal(await rig.problem('batchPaused'), undefined);

    assert.deepEqual(await end('dropped', 'T-2', 'T-3', 'T-4', 'T-5'), { unchanged: 5 });
    assert.deepEqual([(await detail()).state, await openBatches(rig.db)], ['finished', []]);
    assert.deepEqual(await audited(), ['batch.retry', 'batch.start', 'retry T-2', 'retry T-3']);
    await assert.rejects(stopBatch(rig.operator, 'B-1'), /has ended/);
  });

  it('keeps to its trial through a retry of one failure, and says when that waits for a person', async () => {
    await open(6);
    await start();
    await end('failed', 'T-1');
    await retryBatch(rig.operator, 'B-1');
    assert.deepEqual(await settled(), { working: 2, waiting: 4 });
    assert.equal((await detail()).waitingFor, null);

    for (const id of ['T-2', 'T-3'])
      await rig.turn(id, { state: 'waiting', summary: '', question: 'Which?' });
    assert.deepEqual(await settled(), { question: 2, waiting: 4 });
    assert.match((await detail()).waitingFor, /first repositories.*Answer or approve/);
  });

  it('stops its tickets, what is being judged and what has not begun', async () => {
    await open(5);
    await startBatch(rig.operator, order);
    await rig.route();
    assert.deepEqual((await detail()).counts, { working: 2, judging: 1, waiting: 2 });

    await stopBatch(rig.operator, 'B-1');

    assert.deepEqual([await settled(), (await detail()).state], [{ stopped: 5 }, 'stopped']);
    assert.equal((await rig.db.selectFrom('tickets').select('id').execute()).length, 2);
    await assert.rejects(retryBatch(rig.operator, 'B-1'), /was stopped/);
    assert.deepEqual(await audited(), ['batch.start', 'batch.stop', 'stop T-1', 'stop T-2']);
  });

  it("leaves a slot and the router's places for people, however many batches run", async () => {
    await open(4, { maxWorkers: 3 });
    await startBatch(rig.operator, order);
    await startBatch(rig.operator, order);
    await rig.route({ accepts: false });
    assert.equal((await rig.db.selectFrom('evals').select('id').execute()).length, 2);
    for (let round = 0; round < 3; round++) await rig.route();

    const { id } = await rig.request();

    const held = await rig.db.selectFrom('tickets').select('batch').where('slot', '=', 'held').execute();
    assert.deepEqual(
      [id, await rig.stateOf(id), held.filter(({ batch }) => batch).length],
      ['T-7', 'working', 2],
    );
  });

  it('holds all its requests to one budget, and goes on when that is raised', async () => {
    await open(4);
    await startBatch(rig.operator, { ...order, budget: 3 });
    await rig.route();
    await rig.route({ accepts: false });
    await transact((tx) => recordEvalRequest(tx, 3, request(1)));
    for (const id of ['T-1', 'T-2']) await rig.beginTurn(id);

    assert.deepEqual([await spend('T-1', 1), await spend('T-2', 1)], [undefined, 'batchCost']);
    assert.deepEqual(
      [await admitRequest(rig.app.ledger, 'T-1'), await admitEvalRequest(rig.app.ledger, 3)],
      ['batchCost', 'batchCost'],
    );
    assert.equal(await transact((tx) => admitEval(tx, 3)), false);
    for (const id of ['T-1', 'T-2']) await endAtCap(id, 'batchCost');

    assert.deepEqual(await settled(), { waiting: 4 });
    assert.match(await rig.problem('batchPaused'), /budget of \$3\.00.* --budget DOLLARS$/);
    assert.equal(await admitRequest(rig.app.ledger, (await rig.request()).id), undefined);
    await assert.rejects(retryBatch(rig.operator, 'B-1'), /Give a higher one/);
    await assert.rejects(retryBatch(rig.operator, 'B-1', { budget: 2 }), /above the \$3\.00/);

    // The pause outlasts `keepRecords`, so the request that was called off has lost its text.
    await expireFilteredTriggers(rig.app.ledger, Date.now() + 1);
    await retryBatch(rig.operator, 'B-1', { budget: 10 });
    assert.deepEqual(await settled(), { working: 3, waiting: 1 });
    assert.equal(await admitRequest(rig.app.ledger, 'T-1'), undefined);
    assert.match((await readMandate(rig.db, 'T-4')).request, /Add a licence\./);

    // Nothing can raise the budget of a stopped batch, so it does not hold a ticket that a person resumes.
    await end('dropped', 'T-4');
    await spend('T-1', 9);
    assert.equal(await admitRequest(rig.app.ledger, 'T-4'), 'batchCost');
    await stopBatch(rig.operator, 'B-1');
    assert.equal(await admitRequest(rig.app.ledger, 'T-4'), undefined);
  });

  it('pauses once where a budget was given that cannot count the work, and hides no other pause', async () => {
    await open(6, { maxWorkers: 4 });
    await start({ budget: 3 });
    await end('failed', 'T-2', 'T-3');
    await spend('T-1', undefined);
    assert.match(await rig.problem('batchPaused'), /failed in the first repositories/);
    await retryBatch(rig.operator, 'B-1');
    await spend('T-1', undefined);
    assert.match(await rig.problem('batchPaused'), /cost of its model is unknown/);

    await retryBatch(rig.operator, 'B-1');
    await spend('T-1', undefined);
    assert.equal(await rig.problem('batchPaused'), undefined);
  });

  it('leaves the last quarter of the daily cap to people', async () => {
    await open(4, { budgets: { dailyCost: 8, ticketCost: undefined } });
    await start();
    await rig.beginTurn('T-1');
    assert.equal(await spend('T-1', 6), 'dailyCost');
    await endAtCap('T-1', 'dailyCost');
    assert.deepEqual(await end('dropped', 'T-2', 'T-3'), { unchanged: 2, working: 1, waiting: 1 });
    await transact(reviewDailyCap);
    assert.match((await rig.ticket('T-1')).hold.reason, /Batches wait from 75%/);

    assert.equal(await admitRequest(rig.app.ledger, (await rig.request()).id), undefined);
    await reply(rig.operator, 'T-1', 'Do this one now.');
    await transact(reviewDailyCap);
    assert.equal(await transact((tx) => admitTurn(tx, 'T-1')), true);

    rig.app.ledger.changeCaps({ budgets: { ...sample.budgets, dailyCost: 9 } });
    assert.deepEqual(await settled(), { unchanged: 2, working: 2 });
  });

  it('passes over repositories that go, whatever their members were doing', async () => {
    await open(7);
    await startBatch(rig.operator, order);
    await rig.route();
    for (const n of [1, 3, 4]) stage.github.in(`acme/lib-${n}`).archive();
    await eventually(() =>
      rig.poll().then(async () => (await previewBatch(rig.db, order.pattern)).archived.length === 3),
    );

    assert.deepEqual(await settled(), { skipped: 3, working: 3, waiting: 1 });
    assert.match((await detail()).members.at(-1).detail, /acme\/lib-4 is archived/);
  });

  it('waits after a restore, and leaves out a repository where it may have a forgotten pull request', async () => {
    await open(4);
    await startBatch(rig.operator, order);
    const backup = await rig.backUp();
    await settled();
    const { line, repository } = await rig.ticket('T-3');
    await stage.github.in('acme/lib-3').as('steward-bot').push(line.branch, { LICENSE: 'MIT\n' });
    await rig.app.repositories
      .of(repository)
      .forge.openPull({ ...line, title: 'Add', body: '' }, async () => undefined);
    const pull = await stage.github.in('acme/lib-3').expectPullRequest();

    await open(4, { backup });

    assert.deepEqual(await settled(), { waiting: 3, skipped: 1 });
    assert.ok((await detail()).members.at(-1).detail.includes(pull.url));
    assert.match(await rig.problem('batchPaused'), /restored from a backup/);
    await retryBatch(rig.operator, 'B-1');
    assert.deepEqual(await settled(), { working: 3, skipped: 1 });
  });

  it("is given the slot of a person's ticket whose fetch keeps failing", async () => {
    await open(1, { maxWorkers: 1 });
    const { id } = await rig.request();
    await start();
    const control = controlApi(rig.app);
    stage.github.faults.down({ path: '/info/refs' });

    for (let failures = 0; failures < 6; failures++) {
      assert.equal(await rig.stateOf('T-2'), 'queued');
      await assert.rejects(control.fetchCommits(id, [], 'new'), { name: 'PassingFailure' });
    }

    assert.deepEqual([await rig.stateOf(id), await rig.stateOf('T-2')], ['queued', 'working']);
  });
});
