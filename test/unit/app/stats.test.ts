import assert from 'node:assert/strict';
import { queryStats } from '../../../src/app/queries/stats.ts';
import { addDurations, oneDuration, summariseDurations } from '../../../src/domain/stats/durations.ts';
import { expireModelRequests } from '../../../src/ledger/expiry.ts';
import { addReply, readReceipt, storeReceipt } from '../../../src/ledger/receipts.ts';
import { catchUpStats } from '../../../src/ledger/stats.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { storeRequest } from '../../../src/ledger/usage.ts';
import { releaseClock } from '../../support/clock.ts';
import { modelRequest } from '../domain/samples.ts';
import { commit, FilledLedger } from './filled-ledger.ts';

const unmeasured = { count: 0, median: null, p90: null };
const once = (seconds) => ({ count: 1, median: seconds, p90: seconds });
const only = (figures, wanted) =>
  assert.deepEqual(Object.fromEntries(Object.keys(wanted).map((key) => [key, figures[key]])), wanted);

describe('stats', () => {
  let filled: FilledLedger;
  let issues: number;
  beforeEach(async () => {
    [filled, issues] = [await FilledLedger.open(), 0];
    at('03-10T09:00:00');
  });
  afterEach(() => (releaseClock(), filled.close()));

  const time = (when) => Date.parse(`2026-${when.includes('T') ? when : `03-10T${when}`}Z`);
  /** A time of 2026, or of its 10 March. */
  function at(when) {
    Date.now = () => time(when);
  }
  const stamp = () => new Date(Date.now()).toISOString();
  const stats = (request?) => queryStats(filled.db, request);

  async function request(comment = {}) {
    return (await filled.ticket(++issues, 'Fix', { at: stamp(), ...comment })).id;
  }

  function acknowledge(id, state = 'sent') {
    return filled.ledger.transact(async (tx) => {
      await addReply(
        tx,
        id,
        { kind: 'acknowledgement', to: { thread: 'github:1' }, text: '' },
        { ticket: id },
      );
      await storeReceipt(tx, { ...(await readReceipt(tx.db, id)), state, sentAt: tx.now });
    });
  }

  const spend = (id, cost, model = 'small') =>
    filled.ledger.transact((tx) => storeRequest(tx, id, modelRequest({ cost, model })));

  /** A turn that reads all that waits, and whose commit is pushed. `during` crosses the push. */
  async function push(id, number, { revision = 0, during = async () => {} } = {}) {
    if ((await readTicket(filled.db, id)).slot === 'wanted') await filled.play(id, { kind: 'slotGranted' });
    if (!(await readTicket(filled.db, id)).prepared)
      await filled.play(id, { kind: 'prepared', result: { passed: true } });
    await filled.play(id, { kind: 'turnBegan', instructions: '', promptRevision: revision });
    const read = (await readTicket(filled.db, id)).turn.inputs;
    await filled.play(
      id,
      { kind: 'reported', report: { state: 'ready', summary: 'Done.', commit } },
      { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read } },
      { kind: 'inspected', verdict: { kind: 'clear', check: false } },
      { kind: 'claimed', write: 'publish' },
    );
    await during();
    const pull = await filled.pollPull(number, 'open');
    await filled.play(id, { kind: 'published', landing: { kind: 'pushed', pull } });
    await catchUpStats(filled.db);
  }

  async function hear(id, trigger, standing = 'nobody', route = 'subscription') {
    await filled.play(id, { kind: 'heard', trigger, standing, route });
    if ((await readTicket(filled.db, id)).assignments.at(-1).state === 'closing')
      await filled.play(id, { kind: 'assignmentEnded' });
  }

  async function say(id, number, { standing = 'allowed', ...comment } = {}) {
    await hear(id, (await filled.comment(number, { addressee: 'nobody', ...comment })).trigger, standing);
  }

  const pullIs = (id, number, state, at = stamp()) =>
    hear(id, { kind: 'pull', id: `${number}${state}`, thread: `github:${number}`, at, state, head: commit });

  const ciFails = (id, number) =>
    hear(id, { kind: 'ci', id: stamp(), thread: `github:${number}`, commit, failures: [{ name: 'unit' }] });

  it('measures from the request, by the times of the forge', async () => {
    at('09:00:20');
    const id = await request({ at: '2026-03-10T09:00:00Z' });
    at('09:00:30');
    await acknowledge(id);
    at('09:10:00');
    await push(id, 101);
    await spend(id, 1.5);
    at('15:00:00');
    await pullIs(id, 101, 'merged', '2026-03-10T11:00:00Z');

    only(await stats(), {
      ...{ since: '2026-02-09', until: '2026-03-10', requests: 1, pullRequests: 1, merged: 1, closed: 0 },
      ...{ timeToAcknowledgement: once(30), timeToPullRequest: once(600), timeToMerge: once(7200) },
      ...{ reviewRounds: 0, cost: 1.5, costPerMerged: 1.5, unpricedTickets: 0 },
    });
  });

  it('has no pull request opened after its merge', async () => {
    const id = await request();
    at('09:00:03.400');
    await push(id, 20);
    await pullIs(id, 20, 'merged', '2026-03-10T09:00:03Z');

    only(await stats(), { timeToPullRequest: once(3), timeToMerge: once(3) });
  });

  it('measures no acknowledgement that was never posted, and none as less than no time', async () => {
    await acknowledge(await request(), 'dropped');
    await acknowledge(await request({ at: '2026-03-10T09:00:02Z' }));

    only(await stats(), { requests: 2, timeToAcknowledgement: once(0), timeToPullRequest: unmeasured });
  });

  it('counts a resumed ticket as one request, with each of its pull requests', async () => {
    const id = await request();
    at('09:05:00');
    await push(id, 101);
    await spend(id, 1);
    await pullIs(id, 101, 'closed');
    only(await stats(), { merged: 0, closed: 1, costPerMerged: null, reviewRounds: null });
    for (const [day, number] of [
      ['03-12', 102],
      ['03-14', 103],
    ] as const) {
      at(`${day}T08:00:00`);
      await hear(id, (await filled.comment(1)).trigger, 'allowed', 'given');
      await push(id, number);
      await spend(id, 2.5);
      at(`${day}T09:00:00`);
      await pullIs(id, number, 'merged');
    }

    only(await stats({ since: '2026-03-10', until: '2026-03-10' }), {
      ...{ requests: 1, pullRequests: 3, merged: 2, closed: 1, reviewRounds: 0, cost: 6, costPerMerged: 3 },
      ...{ timeToPullRequest: once(300), timeToMerge: once(2 * 86_400) },
    });
    only(await stats({ since: '2026-03-11' }), { requests: 0, merged: 0 });
  });

  it('no longer counts a pull request as closed once it is reopened, and times a merge of its own', async () => {
    const id = await request();
    await push(id, 101);
    await pullIs(id, 101, 'closed');
    assert.equal((await stats()).closed, 1);

    await pullIs(id, 101, 'open');
    only(await stats(), { pullRequests: 1, closed: 0, merged: 0 });

    at('09:01:00');
    await filled.play(id, { kind: 'mergeConsidered', asked: 1, refusal: null });
    only(await stats(), { merged: 1, timeToMerge: once(60) });
  });

  it("counts a round for each push that a person's words led to, and for no other", async () => {
    const [reviewed, plain] = [await request(), await request()];
    await say(reviewed, 1);
    await push(reviewed, 101);
    await say(reviewed, 101);
    await say(reviewed, 101);
    await push(reviewed, 101, { during: () => say(reviewed, 101) });
    await push(reviewed, 101);
    await say(reviewed, 101, { from: 'outsider', standing: 'outsider' });
    await say(reviewed, 101, { text: '', review: { verdict: 'approved', comments: [] } });
    await ciFails(reviewed, 101);
    await push(reviewed, 101);
    await say(reviewed, 1);
    await push(reviewed, 101);
    await push(plain, 102);
    await pullIs(reviewed, 101, 'merged');
    await pullIs(plain, 102, 'merged');

    assert.equal((await stats()).reviewRounds, 3 / 2);
  });

  it('splits by repository, models and first prompt revision, and divides only known costs', async () => {
    await filled.repository('github:7', 'acme/lib');
    const stories = [
      { revision: 1, costs: { small: 1 }, end: 'merged' },
      { revision: 1, costs: { small: 3 }, end: 'closed' },
      { revision: 2, costs: { small: 0.5, large: 4.5 }, end: 'merged' },
      { revision: 2, costs: { small: 7, local: null }, end: 'merged' },
      { revision: 2, costs: { local: null }, end: 'merged' },
    ];
    for (const [index, { revision, costs, end }] of stories.entries()) {
      const id = await request();
      await push(id, 101 + index, { revision });
      await say(id, 101 + index);
      await push(id, 101 + index, { revision: 9 });
      for (const [model, cost] of Object.entries(costs)) await spend(id, cost ?? undefined, model);
      await pullIs(id, 101 + index, end);
    }
    await request({ repository: 'github:7' });

    const all = await stats();
    const rows = (groups, name) =>
      groups.map((each) => [each[name], each.requests, each.merged, each.cost, each.costPerMerged]);
    only(all, { requests: 6, merged: 4, closed: 1, cost: 16, costPerMerged: 4.5, unpricedTickets: 2 });
    assert.deepEqual(rows(all.byModel, 'model'), [
      ['small', 2, 1, 4, 4],
      ['large + small', 1, 1, 5, 5],
      ['local', 1, 1, null, null],
      ['local + small', 1, 1, 7, null],
      [null, 1, 0, 0, null],
    ]);
    assert.deepEqual(rows(all.byPromptRevision, 'promptRevision'), [
      [2, 3, 3, 12, 5],
      [1, 2, 1, 4, 4],
      [null, 1, 0, 0, null],
    ]);
    assert.deepEqual(rows(all.byRepository, 'repository'), [
      ['acme/docs', 5, 4, 16, 4.5],
      ['acme/lib', 1, 0, 0, null],
    ]);
    const lib = await stats({ repositories: ['github:7'] });
    assert.deepEqual([lib.requests, lib.byRepository.length, lib.byModel.length], [1, 1, 1]);
    only(await stats({ repositories: [] }), { requests: 0, byRepository: [] });
  });

  it('follows each change of a repository from one call to the next, also under a filter', async () => {
    await filled.repository('github:2', 'acme/lib');
    const costs = async (request?) =>
      (await stats(request)).byRepository.map(({ repository, cost }) => `${repository} ${cost}`).join();
    const both = async () => [await costs(), await costs({ repositories: ['github'] })];
    assert.deepEqual(await both(), ['', '']);
    const [docs, lib] = [await request(), await request({ repository: 'github:2' })];
    for (const [ticket, expected] of [
      [docs, ['acme/docs 1,acme/lib 0', 'acme/docs 1']],
      [lib, ['acme/docs 1,acme/lib 1', 'acme/docs 1']],
      [lib, ['acme/docs 1,acme/lib 2', 'acme/docs 1']],
    ]) {
      await spend(ticket, 1);
      assert.deepEqual(await both(), expected);
    }
  });

  it("keeps a ticket's model and cost after the rows of its requests are removed", async () => {
    const id = await request();
    await spend(id, 2);
    await push(id, 101);
    at('03-20T09:00:00');
    await expireModelRequests(filled.ledger, Date.now());
    await pullIs(id, 101, 'merged');

    only((await stats()).byModel[0], { model: 'small', costPerMerged: 2 });
  });

  it('takes in both ends of a period, to the millisecond', async () => {
    for (const when of ['02-28T23:59:59.999', '03-01T00:00:00', '03-09T23:59:59.999', '03-10T00:00:00']) {
      at(when);
      await request();
    }
    const requests = async (since, until?) => (await stats({ since, until })).requests;

    assert.equal(await requests('2026-03-01', '2026-03-09'), 2);
    assert.deepEqual([await requests('1d'), await requests('10d'), await requests(' 11 Days')], [1, 3, 4]);
    assert.equal(await requests('1w', '2026-03-06'), 2);
    only(await stats({ since: 'all', until: '2030-01-01' }), { since: '2026-02-28', until: '2026-03-10' });
  });

  it('finds each ticket once in any period, in its totals and in its steps', async () => {
    const days = [0, 1, 6, 7, 27, 28, 29, 100, 363, 364, 365, 700, 2000];
    const date = (ago) => new Date(time('09:00:00') - ago * 86_400_000);
    for (const ago of days.toReversed()) {
      Date.now = () => date(ago).getTime();
      await request();
    }
    for (const from of days) {
      for (const to of days.filter((each) => each <= from)) {
        const [since, until] = [from, to].map((ago) => date(ago).toISOString().slice(0, 10));
        const { requests, byRepository, overTime } = await stats({ since, until });
        const within = (step) =>
          days
            .map((ago) => date(ago).toISOString().slice(0, 10))
            .filter((day) => day >= step.since && day <= step.until).length;
        assert.deepEqual([requests, byRepository[0].requests], Array(2).fill(within({ since, until })));
        assert.deepEqual(
          overTime.map((step) => step.requests),
          overTime.map(within),
        );
        assert.deepEqual([overTime[0].since, overTime.at(-1).until], [since, until]);
      }
    }
    const { stepDays, overTime } = await stats({ since: '90d' });
    assert.deepEqual([stepDays, new Date(overTime[1].since).getUTCDay()], [7, 1]);
  });

  it('has no figure for an empty period, and no division by nothing', async () => {
    const empty = await stats({ since: 'all' });

    only(empty, {
      ...{ since: '2026-03-10', requests: 0, timeToMerge: unmeasured, reviewRounds: null },
      ...{ cost: 0, costPerMerged: null, byModel: [], byRepository: [], byPromptRevision: [] },
    });
  });

  it('refuses a period that cannot be read, or that ends before it starts', async () => {
    for (const since of ['', '0d', '30', '3m', '2026-02-30', '03/01/2026', '0001-01-01'])
      await assert.rejects(stats({ since }), {
        kind: 'invalid',
        message: /"since" cannot be .* Give a date/,
      });
    await assert.rejects(stats({ until: '7d' }), /"until" cannot be "7d"/);
    await assert.rejects(stats({ since: '2026-03-11' }), /after today, 2026-03-10 in UTC/);
    await assert.rejects(stats({ since: '2026-03-05', until: '2026-03-04' }), /after its last day/);
  });
});

describe('percentiles of durations', () => {
  function summary(seconds) {
    const sum = {};
    for (const each of seconds) addDurations(sum, oneDuration(each * 1000), 1);
    return summariseDurations(sum);
  }

  it('are exact for lengths that lie apart', () => {
    assert.deepEqual(summary([40, 10, 1000, 20]), { count: 4, median: 30, p90: 1000 });
    assert.deepEqual(summary([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]), {
      count: 11,
      median: 32,
      p90: 512,
    });
  });

  it('are within a tenth for lengths that lie close', () => {
    const { median, p90 } = summary(Array.from({ length: 999 }, (_, index) => index + 1));

    assert.ok(Math.abs(median - 500) <= 50 && Math.abs(p90 - 900) <= 90, `${median}, ${p90}`);
  });
});
