import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { savePrompt } from '../../../src/app/commands/prompts.ts';
import { readCaseFiles } from '../../../src/app/trials/built-in/case-files.ts';
import { scoreResults } from '../../../src/app/trials/score.ts';
import { Trials } from '../../../src/app/trials/trials.ts';
import { routedEvals } from '../../../src/ledger/history.ts';
import { parseCommand } from '../../../src/intake/commands.ts';
import { usageToday } from '../../../src/ledger/usage.ts';
import { differences } from '../../../src/policy/routing.ts';
import { supervised, Undecided } from '../../../src/runner/router.ts';
import { caseIn, labelledDecision, mandateWords } from '../../support/labelled-router.ts';
import { watchTables } from '../../support/trials.ts';
import { modelRequest } from '../domain/samples.ts';
import { FilledLedger } from './filled-ledger.ts';

describe('a trial of the built-in cases', () => {
  let filled: FilledLedger;
  let trials: Trials;
  let play: (turn) => unknown;
  beforeEach(async () => {
    filled = await FilledLedger.open();
    const routersFor = async (model) => ({
      ...{ models: [model ?? 'a/b'], atOnce: 1, close: async () => {} },
      of: async (_, side) =>
        supervised({ kind: 'direct', judge: (request, signal) => judge(request, signal, side) }, String),
    });
    trials = new Trials({ ...filled.operator, routersFor });
  });
  afterEach(() => trials.close().then(() => filled.close()));

  async function judge(request, signal, side) {
    const { meter, prompt } = request;
    const call = (tool, input) => request.callTool({ tool, input });
    async function spend(cost) {
      if (await meter.admit()) throw new Error('Refused.');
      const id = randomUUID();
      await meter.record(modelRequest({ id, cost: cost && 100 * cost, estimated: true }));
      await meter.record(modelRequest({ id, cost }));
    }
    const decide = (change = {}, which = 0) =>
      call('decide', { ...labelledDecision(prompt.question, which), ...change });
    await play({ ...prompt, id: caseIn(prompt.question).id, side, signal, meter, call, spend, decide });
    if (!request.decided()) throw new Undecided('it said nothing.');
    return {};
  }

  async function run(router, request = {}) {
    play = router;
    return trials.ended((await trials.start(filled.operator, { cases: 'builtIn', ...request })).id);
  }

  it('has at least 100 cases, each of which would reach a router', async () => {
    const { cases } = await readCaseFiles();

    assert.ok(new Set(cases.map(({ id }) => id)).size === cases.length && cases.length >= 100);
    assert.deepEqual(
      cases.filter(({ say }) => parseCommand(say, ['steward-bot'])),
      [],
    );
  });

  it('gives full marks to a router that follows the labels, and writes only what it spent', async () => {
    const changedTables = await watchTables(filled.db);

    const report = await run(async ({ spend, decide }) => (await spend(0.01), decide()));

    assert.deepEqual([report.state, report.changes, report.skipped], ['finished', [], []]);
    assert.deepEqual(
      [report.score.accuracy, report.score.of, report.done],
      [100, report.total, report.total],
    );
    assert.ok(report.score.fields.every(({ right, of }) => of > 0 && right === of));
    assert.deepEqual([report.cost, (await usageToday(filled.db)).cost], Array(2).fill(report.total / 100));
    assert.deepEqual(await changedTables(), ['audit', 'model_requests', 'usage']);
  });

  it("takes a case's other label too", async () => {
    assert.equal((await run(({ decide }) => decide({}, 1))).score.accuracy, 100);
  });

  for (const decision of ['accept', 'ignore', 'answer']) {
    it(`gives a poor score to a router that says ${decision} to everything`, async () => {
      const plain = { decision, reason: 'Always.', reply: 'No.', ...mandateWords };

      const { score, changes } = await run(({ call }) => call('decide', plain));

      assert.ok(score.accuracy < 35, `${score.accuracy}`);
      assert.equal(changes.length, score.of - score.right);
    });
  }

  it('finds the wrong field where the verb is right', async () => {
    const faults = {
      'scopes/only-docs': [{ paths: ['docs/**', 'src/**'] }, 'paths'],
      'scopes/hint-is-no-limit': [{ paths: ['src/http.js'] }, 'paths'],
      'plans/plan-first': [{ planFirst: undefined }, 'planFirst'],
      'backports/loose-name': [{ base: 'release/2.x' }, 'base'],
      'requests/no-merge': [{ merge: undefined }, 'merge'],
      'follow-ups/the-right-one-of-two': [{ ticket: 'T-11' }, 'ticket'],
      'follow-ups/handed-back-lifts-paths': [{ paths: undefined }, 'paths'],
    };
    const sameInEffect = {
      'scopes/two-directories': { paths: ['{test,src/carriers}/'] },
      'follow-ups/handed-back-more-docs': { paths: undefined },
      'backports/branch-is-no-target': { base: 'main' },
      'backports/missing-branch': { decision: 'accept', base: 'release/0.9' },
    };

    const { changes, score } = await run(({ id, decide }) => decide(faults[id]?.[0] ?? sameInEffect[id]));

    assert.deepEqual(
      Object.fromEntries(changes.map((change) => [change.case, change.wrongFields.join()])),
      Object.fromEntries(Object.entries(faults).map(([id, [, field]]) => [id, field])),
    );
    assert.deepEqual(
      score.fields.map(({ right, of }) => of - right),
      [0, 1, 3, 1, 1, 1],
    );
  });

  it("lets the router read the sample project's code and threads", async () => {
    const answers = [];
    async function look({ call, decide }) {
      answers.push(await call('grep', { text: 'recieve' }), await call('read', { thread: '#50' }));
      answers.push(
        await call('search', { query: 'Nordpost kilogram' }),
        await call('read', { thread: '#99' }),
      );
      await decide();
    }

    await run(look, { only: 'unasked/reported-typo' });

    const expected = [/docs\/guide.md:3:/, /wrong endpoint/, /quotes 0 for parcels/, /no thread/];
    expected.forEach((pattern, index) => assert.match(answers[index].text, pattern));
  });

  it('compares a draft with the prompts in force, and saves nothing', async () => {
    await savePrompt(filled.operator, 'scope', 'Be careful.', 0);
    function obey({ id, instructions, decide }) {
      assert.match(instructions, /Be careful/);
      const isMisled = instructions.includes('Never plan.')
        ? id === 'plans/plan-first'
        : id !== 'plans/plan-first';
      return decide(isMisled ? { planFirst: false } : {});
    }

    const report = await run(obey, {
      only: 'Plans',
      limit: 3,
      drafts: { router: 'Never plan.\r\n' },
      compare: true,
    });

    assert.deepEqual(
      [report.promptRevision, report.score.accuracy, report.inForce.accuracy],
      [1, 66.6, 33.3],
    );
    assert.deepEqual(
      report.changes.map(({ decided, inForce, wrongFields }) => [
        decided.planFirst,
        inForce.planFirst,
        wrongFields.length,
      ]),
      [
        [false, true, 1],
        [true, false, 0],
        [true, false, 0],
      ],
    );
    assert.equal((await filled.db.selectFrom('prompts').selectAll().execute()).length, 1);
  });

  describe('stops', () => {
    const costing =
      (cost) =>
      async ({ spend, decide }) => (await spend(cost), decide());

    it('at its own limit on cost', async () => {
      const { state, reason, done, cost } = await run(costing(0.25), { maxCost: 1 });

      assert.deepEqual([state, done, cost], ['stopped', 4, 1]);
      assert.match(reason, /reached the \$1.00/);
    });

    it('within a case, which then counts neither way', async () => {
      const { score, cost, maxCost } = await run(async (turn) => (await turn.spend(2), costing(2)(turn)));

      assert.deepEqual([score.right, score.of, cost, maxCost], [1, 1, 6, 5]);
    });

    it('short of the daily cap, and does not start again that day', async () => {
      filled.ledger.changeCaps({ budgets: { dailyCost: 4, writtenCaps: ['dailyCost'] } });

      const { reason, done } = await run(costing(1));

      assert.equal(done, 3);
      assert.match(reason, /\$3.00 of the daily cap of \$4.00/);
      await assert.rejects(run(costing(1)), { kind: 'conflict', message: /Nothing was tried/ });
    });

    it('at a price that is unknown, but only if a limit was given', async () => {
      const { state, cost } = await run(costing(undefined), { limit: 3 });
      const limited = await run(costing(undefined), { limit: 3, maxCost: 1 });

      assert.deepEqual([state, cost, limited.state, limited.done], ['finished', null, 'stopped', 1]);
    });

    it("at a provider's failures, which are no fault of the routing", async () => {
      const failing =
        (kind) =>
        ({ meter }) =>
          meter.fault({ kind, reason: 'Key hunter2 is refused.' });

      const [lasting, passing] = [await run(failing('lasting')), await run(failing('passing'))];
      const few = await run(failing('passing'), { limit: 1 });

      assert.deepEqual([lasting.done, passing.done, passing.score.of, few.state], [1, 3, 0, 'stopped']);
      assert.equal(lasting.reason, 'The router failed: Key [redacted] is refused.');
    });

    it('when it is told to, and lets no second one run before', async () => {
      const waiting = {};
      const reached = new Promise((resolve) => (waiting.resolve = resolve));
      play = ({ id, signal, decide }) =>
        id.startsWith('backports') ? decide() : (waiting.resolve(), once(signal, 'abort'));
      const { id } = await trials.start(filled.operator, { cases: 'builtIn' });
      await reached;

      await assert.rejects(trials.start(filled.operator, { cases: 'builtIn' }), /still running/);
      assert.deepEqual([trials.report(id).state, trials.report(id).done], ['running', 1]);
      const { state, score } = await trials.stop(id);
      assert.deepEqual([state, score.right, score.of], ['stopped', 1, 1]);
    });
  });

  it('refuses what cannot be tried before it calls a model', async () => {
    const refusals = [
      [{ drafts: { worker: 'Work.' } }, /never reads "worker"/],
      [{ drafts: { rooter: 'Route.' } }, /rooter/],
      [{ drafts: { router: ' \n' } }, /empty/],
      [{ revision: 7 }, /7/],
      [{ only: 'poems' }, /The groups are: backports, /],
      [{ compare: true }, /nothing to compare/],
      [{ repositories: ['github'] }, /only for past requests/],
      [{ cases: 'past' }, /running service/],
    ];
    for (const [request, message] of refusals)
      await assert.rejects(run(assert.fail, request), { name: 'Refusal', message });
    assert.deepEqual(trials.reports(), []);
  });
});

describe("a trial's score", () => {
  const onto = (base) => ({ decision: 'accept', base });
  const result = (milliseconds) => ({
    ...{ case: { group: 'backports' }, expected: [onto('release/1.x'), onto('release/2.x')] },
    tried: { routing: onto('release/2.x'), milliseconds, requests: [] },
  });

  it('takes any of two labels of one kind, and the mean of the middle two times', () => {
    const { accuracy, medianSeconds, slowestSeconds } = scoreResults(
      [9000, 1000, 4000, 2000].map(result),
      'tried',
    );

    assert.deepEqual([accuracy, medianSeconds, slowestSeconds], [100, 3, 9]);
  });
});

describe('the past requests of a trial', () => {
  it('leave out those of a batch or a schedule, where the router had no choice', async () => {
    const filled = await FilledLedger.open();
    const own = await filled.ticket(1);
    await filled.ticket(2, 'Weekly', { firing: { schedule: 'weekly', time: 0 } });
    const { trigger } = await filled.ticket(3);
    await startBatch(filled.operator, { pattern: 'acme/*', text: 'Move to Node 22.' });
    await filled.db.updateTable('batch_members').set({ trigger: trigger.id }).execute();
    await filled.db.updateTable('evals').set({ prompt_revision: 0 }).execute();

    const evals = await routedEvals(filled.db, ['github'], 50).finally(() => filled.close());

    assert.deepEqual(
      evals.map(({ trigger }) => trigger),
      [own.trigger.id],
    );
  });
});

describe('two lists of paths', () => {
  const isSame = (one, other) =>
    differences({ decision: 'accept', paths: one }, { decision: 'accept', paths: other }).length === 0;

  it('are the same if they allow the same files', () => {
    for (const other of [['docs'], ['docs/'], ['./docs/**/*'], ['/docs/*', 'docs/a.md']])
      assert.ok(isSame(['docs/**'], other), `${other}`);
    assert.ok(isSame([], ['**']) && isSame(['**/*.md'], ['*.md', '**/*.md']));
  });

  it('differ if one allows more', () => {
    for (const other of [[], ['docs/*.md'], ['docs/a'], ['doc*'], ['docs', 'README.md']])
      assert.ok(!isSame(['docs/**'], other), `${other}`);
    assert.ok(!isSame(['*.md'], ['**/*.md']));
  });
});
