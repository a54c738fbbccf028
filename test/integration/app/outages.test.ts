import assert from 'node:assert/strict';
import { noteModelSettings } from '../../../src/app/scheduling/outages.ts';
import { nothingSpent } from '../../../src/domain/ticket.ts';
import { repliesSinceLastTurn } from '../../../src/ledger/events.ts';
import { readEval } from '../../../src/ledger/evals.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import { clearRaisedProblems } from '../../../src/ledger/problems.ts';
import { storeRunner } from '../../../src/ledger/runners.ts';
import { issue, minutes, modelRequest } from '../../unit/domain/samples.ts';
import { waiting } from '../../unit/domain/story.ts';
import { type ModelDesk, modelDesks, noon } from './model-desk.ts';

const down = { kind: 'passing', reason: 'api.example answered 503: Back soon', status: 503 };
const broken = { kind: 'passing', reason: 'api.example answered 500: Oops', status: 500 };

/** Begins the turn of each ticket that has a slot and no turn. Gives those that control let begin. */
async function beginOwed(desk: ModelDesk, ids: string[]) {
  const begun = [];
  for (const id of ids) {
    const { slot, turn, retryAt } = await desk.ticket(id);
    if (retryAt !== null && retryAt <= desk.now) await desk.take(id, { kind: 'timePassed' });
    if (slot === 'held' && !turn && (await desk.begin(id))) begun.push(id);
  }
  return begun;
}

describe("an outage of the workers' model", () => {
  const open = modelDesks();

  it('holds five requests for five minutes with one try at a time, and then lets all go on', async () => {
    const desk = await open({}, 3);
    const ids = [];
    const tried = [];
    for (let second = 0; second < 300; second += 3) {
      if (second % 60 === 0) ids.push(await desk.accept());
      await desk.sweep(3000);
      const begun = await beginOwed(desk, ids);
      assert.ok(begun.length <= 1);
      for (const id of begun) await desk.fail(id, broken);
      tried.push(...begun);
    }
    assert.ok(tried.length < 20 && new Set(tried).size === 5, tried.join());
    assert.deepEqual(await desk.stages(...ids), Array(5).fill('waiting'));
    await clearRaisedProblems(desk.db);
    assert.match(
      (await desk.problems()).join('\n'),
      /^modelDown: .*next try is at 2027-01-01T12:05.*500: Oops$/,
    );

    await desk.sweep(20_000);
    await desk.answer((await beginOwed(desk, ids))[0]);

    assert.deepEqual((await desk.stages(...ids)).sort(), [
      'queued',
      'queued',
      'working',
      'working',
      'working',
    ]);
    for (const id of ids) assert.deepEqual((await desk.ticket(id)).spent, nothingSpent);
    assert.deepEqual([await desk.problems(), await desk.said()], [[], []]);
  });

  it('keeps to a stated reset time, and tells a thread of a long wait once', async () => {
    const desk = await open();
    const [limited, other] = [await desk.working(), await desk.working()];
    await desk.fail(limited, { ...down, status: 429, resetAt: noon + 60 * minutes });
    await desk.answer(other);
    const late = await desk.accept();

    for (const after of [1000, 59 * minutes]) {
      await desk.sweep(after);
      assert.deepEqual(await beginOwed(desk, [limited, late]), []);
    }
    await desk.sweep(minutes);

    assert.deepEqual(await beginOwed(desk, [limited, late]), [late]);
    assert.match(
      (await desk.said()).join('\n'),
      /^My model .* until 2027-01-01T13:00:00.000Z.* by myself.*$/,
    );
  });

  it('is tried before that time on a retry, or once the settings name another model', async () => {
    const desk = await open();
    const id = await desk.working();
    const limit = () => desk.fail(id, { ...down, status: 429, resetAt: noon + 60 * minutes });
    const startWith = async (model) => {
      await desk.ledger.transact((tx) =>
        noteModelSettings(tx, { agent: { model }, router: { model: 'a/b' } }),
      );
      await desk.sweep();
      return beginOwed(desk, [id]);
    };
    await startWith('a/b');
    await limit();

    assert.deepEqual([await startWith('a/b'), await startWith('c/d')], [[], [id]]);
    await limit();
    await desk.take(id, { kind: 'retry', by: 'owner', text: '' });
    await desk.take(id, { kind: 'assignmentEnded' });
    assert.ok(await desk.begin(id));
  });

  it('is not taken for one when the model answers others: the ticket then uses its own retries', async () => {
    const desk = await open();
    const bad = await desk.working();
    await desk.fail(bad, broken);
    const good = await desk.accept();
    assert.equal(await desk.begin(good), false);

    await desk.sweep(3000);
    assert.deepEqual(await beginOwed(desk, [bad, good]), [good]);
    await desk.answer(good);
    for (let tries = 0; tries < 4; tries++) {
      assert.deepEqual(await beginOwed(desk, [bad]), [bad]);
      await desk.fail(bad, broken);
      assert.deepEqual(await desk.problems(), []);
      desk.now += 40_000;
    }

    assert.deepEqual(await desk.stages(bad, good), ['failed', 'working']);
    assert.match((await desk.said()).join(), /failed[^]*500: Oops/);
  });

  it('uses no retry because an answer from before it came through', async () => {
    const desk = await open();
    const [failing, earlier] = [await desk.working(), await desk.working()];
    desk.now += 3000;
    await desk.fail(failing, broken);
    await desk.answer(earlier);
    assert.ok(await desk.begin(failing));
    await desk.fail(failing, broken);

    assert.deepEqual(
      [await desk.stages(failing), (await desk.ticket(failing)).spent],
      [['waiting'], nothingSpent],
    );
  });

  it("never takes a rate limit for a ticket's own fault", async () => {
    const desk = await open();
    const [unlucky, lucky] = [await desk.working(), await desk.working()];
    for (let tries = 0; tries < 6; tries++) {
      await desk.fail(unlucky, { ...down, status: 429 });
      await desk.answer(lucky);
      assert.ok(await desk.begin(unlucky));
    }
    assert.deepEqual((await desk.ticket(unlucky)).spent, nothingSpent);
  });

  it('goes on being tried when the ticket that tries is stopped, and is no problem once nothing waits', async () => {
    const desk = await open();
    const ids = [await desk.working(), await desk.working()];
    for (const id of ids) await desk.fail(id, down);

    for (const id of ids) {
      await desk.sweep(30_000);
      assert.deepEqual(await beginOwed(desk, [id]), [id]);
      await desk.take(id, { kind: 'stop', by: 'owner' });
    }
    await desk.sweep(30_000);

    assert.deepEqual(await desk.problems(), []);
  });

  it('lasts through a try that is slow to fail, so that the thread is told of it', async () => {
    const desk = await open();
    const id = await desk.working();
    await desk.fail(id, down);
    await desk.sweep(3000);
    assert.ok(await desk.begin(id));
    await desk.sweep(15 * minutes);
    assert.equal((await desk.problems()).length, 1);

    await desk.fail(id, down);
    await desk.sweep();
    assert.match((await desk.said()).join(), /not taking requests/);
  });

  it('wakes nothing during a pause, and everything when the fault turns out to be lasting', async () => {
    const desk = await open();
    const ids = [await desk.working(), await desk.working()];
    for (const id of ids) await desk.fail(id, down);
    await writeFact(desk.db, 'pausedAt', '1');
    await desk.sweep(minutes);
    assert.deepEqual(await desk.stages(...ids), ['waiting', 'waiting']);

    await writeFact(desk.db, 'pausedAt', undefined);
    await desk.sweep();
    await desk.fail((await beginOwed(desk, ids))[0], { kind: 'lasting', reason: 'Incorrect API key' });

    assert.deepEqual([await desk.stages(...ids), await desk.problems()], [['failed', 'working'], []]);
  });

  it('holds neither the router nor another runner', async () => {
    const desk = await open();
    await desk.fail(await desk.working(), down);
    await storeRunner(desk.db, {
      name: 'north',
      boot: '',
      max_workers: 1,
      seen_at: noon,
      lost_at: noon + minutes,
    });

    assert.equal((await desk.ticket(await desk.working())).runner, 'north');
    assert.ok(await desk.tryEval(await desk.queueEval('github:7')));
  });

  it("has a resumed turn edit the cut-off turn's reply, unless that turn had reported", async () => {
    const desk = await open();
    const ids = [await desk.working(), await desk.working()];
    await desk.take(ids[1], { kind: 'reported', report: waiting });
    for (const id of ids) {
      await desk.take(id, { kind: 'replied', to: { thread: issue.id }, text: 'Yes.' });
      await desk.end(id, { kind: 'modelFailed', fault: down, wasAnswered: true });
    }
    const editable = await Promise.all(ids.map((id) => repliesSinceLastTurn(desk.db, id)));
    assert.deepEqual(
      editable.map(({ length }) => length),
      [1, 0],
    );
  });
});

describe("an outage of the router's model", () => {
  const open = modelDesks();
  const threads = ['github:7', 'github:8', 'github:9'];

  /** Says whether the Eval waits, and does not count the try. */
  function fail(desk: ModelDesk, meter, fault) {
    meter.fault(fault);
    assert.ok(meter.signal.aborted);
    return desk.ledger.transact((tx) => meter.waitsOut(tx));
  }

  it("holds Evals with one try at a time, is one problem with the workers', and ends for all at once", async () => {
    const desk = await open();
    const ids = [];
    for (const thread of threads) ids.push(await desk.queueEval(thread));
    assert.ok(await fail(desk, await desk.tryEval(ids[0]), down));
    await desk.fail(await desk.working(), down);
    for (const id of ids.slice(1)) assert.equal(await desk.tryEval(id), undefined);
    assert.match(
      (await desk.problems()).join('\n'),
      /^modelDown: The model of the router and the workers.*said: [^:]*: Back soon$/,
    );

    await desk.sweep(3000);
    await desk.sweep(3000);
    assert.deepEqual(await desk.judging(...threads), ['github:8']);
    desk.signals.length = 0;
    await (await desk.tryEval(ids[1])).answered();

    assert.deepEqual(await desk.judging(...threads), threads);
    assert.deepEqual(
      desk.signals.map(({ id }) => id),
      ['github:7', 'github:9'],
    );
    assert.equal((await readEval(desk.db, ids[0])).tries, 0);
  });

  it("is what a provider that hangs for the Eval's whole time is, but not one that is slow to finish", async () => {
    const desk = await open();
    for (const [output, waits] of [
      [50, false],
      [0, true],
    ]) {
      const meter = await desk.tryEval(await desk.queueEval(threads[0]));
      await meter.admit();
      desk.now += 2 * minutes;
      await meter.record(modelRequest({ tokens: { input: 9, output, cacheRead: 0, cacheWrite: 0 } }));
      assert.equal(await desk.ledger.transact((tx) => meter.waitsOut(tx)), waits);
    }
  });

  it('lasts through a try that is slow to fail', async () => {
    const desk = await open();
    const id = await desk.queueEval(threads[0]);
    await fail(desk, await desk.tryEval(id), down);
    await desk.sweep(3000);
    assert.ok(await desk.tryEval(id));
    await desk.sweep(minutes);

    assert.equal((await desk.problems()).length, 1);
  });

  it('is not what a lasting fault is, or a 500 that only one Eval gets', async () => {
    const desk = await open();
    const [bad, good] = [await desk.queueEval(threads[0]), await desk.queueEval(threads[1])];
    assert.equal(
      await fail(desk, await desk.tryEval(good), { kind: 'lasting', reason: 'No such model' }),
      false,
    );
    assert.equal(await fail(desk, await desk.tryEval(bad), broken), true);
    desk.now += 3000;
    await (await desk.tryEval(good)).answered();
    assert.equal(await fail(desk, await desk.tryEval(bad), broken), false);
  });
});
