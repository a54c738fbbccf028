import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { CompiledQuery } from 'kysely';
import * as queries from '../../../src/app/queries/index.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import { grantSlots } from '../../../src/ledger/grant-slots.ts';
import { addReply, readReceipt, storeReceipt } from '../../../src/ledger/receipts.ts';
import { expectReadBy, storeBatch } from '../../../src/ledger/triggers.ts';
import { commit, FilledLedger, policyOf, settingsText, site } from './filled-ledger.ts';

const all = { limit: Infinity };
const stop = { kind: 'stop', by: 'owner' };

describe('queries', () => {
  let filled: FilledLedger, db;
  beforeEach(async () => ({ db } = filled = await FilledLedger.open()));
  afterEach(() => filled.close());

  it('lists what needs a person first, with what it waits for and the use of slots', async () => {
    for (const issue of [1, 2, 3, 4, 5, 6]) await filled.ticket(issue);
    await filled.complete('T-1');
    await filled.deliver('T-2', 20);
    await filled.work('T-3', { state: 'waiting', question: 'Which\nguide?' });
    const { tickets, slots } = await queries.queryStatus(db, filled.settings);
    assert.deepEqual(
      tickets.map(({ id, stage, waitingFor }) => [id, stage, waitingFor]),
      [
        ['T-3', 'question', 'Which guide?'],
        ['T-2', 'review', `${site}/pull/20`],
        ['T-4', 'working', null],
        ['T-5', 'working', null],
        ['T-6', 'queued', null],
      ],
    );
    assert.deepEqual(slots, { held: 2, wanted: 1, max: 2 });
  });

  it('adds up the slots of the runners that are present, and says where each ticket is', async () => {
    await filled.runner('north', 3);
    await filled.runner('south', 5, { away: true });
    for (const issue of [1, 2]) await filled.ticket(issue);
    await filled.ledger.transact((tx) => grantSlots(tx));
    const { tickets, slots, runners } = await queries.queryStatus(db, filled.settings);
    assert.deepEqual(
      tickets.map(({ runner }) => runner),
      ['north', 'local'],
    );
    assert.deepEqual(slots, { held: 2, wanted: 0, max: 5 });
    assert.deepEqual(runners, [
      { name: 'local', present: true, held: 1, max: 2 },
      { name: 'north', present: true, held: 1, max: 3 },
      { name: 'south', present: false, held: 0, max: 5 },
    ]);
    assert.equal(queries.slotsInWords({ held: 3, max: 2 }), '2 of 2 slots in use, and 1 extra');
  });

  it('shows settings that are invalid now beside the recorded problems', async () => {
    await filled.judge((await filled.comment(1)).trigger, undefined, 'unavailable');
    writeFileSync(filled.file, settingsText('{ allow: [owner], mood: auto }'));
    const problems = await queries.allProblems(db, filled.settings);
    assert.deepEqual(
      problems.map(({ kind }) => kind),
      ['invalidSettings', 'evalUnavailable'],
    );
    assert.match(problems[0].message, /steward.yaml:4.*mood/);
  });

  it('shows a source that has not been read when it should have been', async () => {
    const kinds = async () => (await queries.allProblems(db, filled.settings)).map(({ kind }) => kind);
    await filled.comment(1);
    await expectReadBy(db, 'github', Date.now() + 3_600_000);
    assert.deepEqual(await kinds(), []);
    await expectReadBy(db, 'github', Date.now() - 1);
    assert.deepEqual(await kinds(), ['sourceNotReading']);
  });

  it('names a few failing replies each, and makes one problem of many in a repository', async () => {
    await filled.repository('github:2', 'acme/lib');
    const threads = ['github:9', 'github:2/1', 'github:1', 'github:2', 'github:3', 'github:2/2', 'github:4'];
    await filled.ledger.transact(async (tx) => {
      for (const thread of threads) {
        await addReply(tx, thread, { kind: 'answer', to: { thread }, text: 'Yes.' });
        const failures = thread === 'github:4' ? 2 : 3;
        await storeReceipt(tx, { ...(await readReceipt(tx.db, thread)), failures, reason: 'Down.' });
      }
    });

    const { problems } = await queries.queryStatus(db, filled.settings);

    assert.deepEqual(
      problems.map(({ message }) => message),
      [
        'The answer for github:9 has failed 3 times, and 3 later replies there fail too: Down.',
        'The answer for github:2/1 has failed 3 times: Down.',
        'The answer for github:2/2 has failed 3 times: Down.',
      ],
    );
  });

  it('pages through ended tickets, and counts their outcomes', async () => {
    for (const issue of [1, 2, 3, 4]) await filled.ticket(issue);
    for (const id of ['T-1', 'T-2']) await filled.complete(id);
    await filled.play('T-3', stop);
    const first = await queries.endedTickets(db, { limit: 2 });
    const second = await queries.endedTickets(db, { limit: 2, before: first.next });
    assert.deepEqual(
      [first, second].map(({ items }) => items.map(({ id }) => id)),
      [['T-3', 'T-2'], ['T-1']],
    );
    assert.equal(second.next, null);
    assert.deepEqual(await queries.outcomeCounts(db), {
      merged: 0,
      completed: 2,
      closed: 0,
      dropped: 0,
      stopped: 1,
    });
  });

  it("gives a ticket's whole chain", async () => {
    const { id, trigger } = await filled.ticket(1);
    await filled.deliver(id, 2);
    await filled.play(
      id,
      { kind: 'mergeConsidered', asked: 1, refusal: 'It has no approval.' },
      {
        kind: 'heard',
        route: 'subscription',
        trigger: { kind: 'thread', thread: 'github:1', change: 'locked' },
      },
    );
    const skipped = [{ id: 'github:comment:9', thread: 'github:2', reason: 'No date.' }];
    await filled.ledger.transact((tx) =>
      storeBatch(tx, 'github', '', { cursor: '', triggers: [], threads: [], skipped, more: false }),
    );
    await writeFact(db, 'temporalUi', 'http://127.0.0.1:1/namespaces/default');

    const chain = await queries.queryChain(db, 't-1');
    assert.deepEqual(chain.request, {
      url: trigger.url,
      trigger: trigger.id,
      author: 'owner',
      text: trigger.text,
      at: trigger.at,
    });
    assert.deepEqual(chain.assignments, [{ number: 1, state: 'running', session: 'ses_1' }]);
    assert.deepEqual(
      chain.pullRequests.map(({ number, head, state }) => [number, head, state]),
      [[2, commit, 'open']],
    );
    assert.deepEqual(
      chain.checks.map(({ command, passed }) => [command, passed]),
      [['npm test', true]],
    );
    assert.deepEqual(
      chain.replies.map(({ kind, state }) => [kind, state]),
      [['result', 'pending']],
    );
    assert.deepEqual(
      [chain.cost, chain.promptRevisions, chain.notMerged],
      [0.25, [4], 'It has no approval.'],
    );
    assert.deepEqual([chain.threads[0].trouble, chain.skipped], ['locked', skipped]);
    assert.equal(chain.temporalUrl, 'http://127.0.0.1:1/namespaces/default/workflows/ticket%2FT-1');
    assert.equal(chain.timeline[1].headline, 'Got a worker slot');
  });

  it("shows what became of a stopped ticket's pull request", async () => {
    await filled.deliver((await filled.ticket(1)).id, 2);
    await filled.play('T-1', stop);
    await filled.pollPull(2, 'merged');
    const { outcome, pullRequests } = await queries.queryChain(db, 'T-1');
    assert.deepEqual([outcome, pullRequests[0].state], ['stopped', 'merged']);
  });

  it('finds a ticket by any URL of its threads, and never guesses', async () => {
    const named = async (name) => (await queries.ticketNamed(db, name)).id;
    const first = await filled.ticket(1);
    await filled.deliver(first.id, 2);
    for (const name of [
      ' t-1 ',
      '#1',
      `${site}/issues/1/`,
      'https://github.com/Acme/Docs/pull/2/files?w=1#top',
    ]) {
      assert.equal(await named(name), 'T-1');
    }
    for (const name of ['T-9', '', 'typo', 'https://github.com/acme/other/issues/1', `${site}/issues/3`]) {
      await assert.rejects(named(name), { kind: 'unknown' });
    }
    await filled.ticket(1);
    await assert.rejects(named(`${site}/issues/1`), /several open tickets.*T-1, T-2/);
    assert.equal(await named(first.trigger.url), 'T-1');
    await filled.play('T-2', stop);
    assert.equal(await named(`${site}/issues/1`), 'T-1');
  });

  it('explains a message at any form of its URL, an inline comment by its review', async () => {
    const { trigger } = await filled.ticket(1);
    const [accepted] = await queries.explain(db, trigger.url.replace('issues/1', 'pull/1/files?w=1'));
    assert.deepEqual(
      [accepted.id, accepted.ticket, accepted.evals[0].decision],
      [trigger.id, 'T-1', 'accept'],
    );

    const review = await filled.comment(1, { review: { verdict: 'commented', comments: [{ id: 'c77' }] } });
    assert.equal((await queries.explain(db, `${site}/pull/1/files#r77`))[0].id, review.trigger.id);
    await assert.rejects(queries.explain(db, `${site}/issues/1#issuecomment-1`), /no record/);
    await assert.rejects(queries.explain(db, trigger.url.replace('docs', 'other')), /no record/);
  });

  it('lists decisions, and those that would have been accepted', async () => {
    const { trigger } = await filled.comment(1);
    await filled.judge(trigger, { kind: 'ignore', reason: 'A typo.', wouldAccept: true });
    await filled.ticket(2);
    await filled.judge((await filled.comment(3)).trigger, undefined, 'pending');
    const listed = async (filter) =>
      (await queries.queryDecisions(db, all, filter)).items.map(({ decision, wouldAccept, ticket }) => [
        decision,
        wouldAccept,
        ticket,
      ]);
    assert.deepEqual(await listed({}), [
      ['accept', false, 'T-1'],
      ['ignore', true, null],
    ]);
    assert.deepEqual(await listed({ wouldAccept: true }), [['ignore', true, null]]);
  });

  it('says what each policy version changed, across pages', async () => {
    await filled.setPolicy('{ allow: [owner], mode: auto }');
    await filled.setPolicy('{ allow: [writer], mode: auto }');
    const newest = await queries.policyVersions(db, { limit: 1 });
    const older = await queries.policyVersions(db, { limit: 5, before: newest.next });
    assert.deepEqual(
      [...newest.items, ...older.items].map(({ changed }) => changed),
      [['allow'], ['mode'], []],
    );
  });

  it('tries a policy on the record, and says where only GitHub could tell', async () => {
    await filled.setPolicy('{ allow: [owner, team:acme/core] }');
    await filled.comment(1);
    await filled.comment(1, { from: 'member' });
    await filled.comment(1, { from: 'Stranger', standing: 'outsider', disposition: 'filtered' });
    await filled.comment(1, { disposition: 'command' });
    const tried = async (allow) =>
      (await queries.tryPolicy(db, policyOf(`{ allow: [${allow}] }`), all)).items.map(
        ({ headline, after, certain }) => `${headline.split(':')[0]} ${certain ? 'is' : 'may be'} ${after}`,
      );
    assert.deepEqual(await tried('owner, team:acme/core'), []);
    assert.deepEqual(await tried('stranger'), [
      'Stranger is explicit',
      'member is ignored',
      'owner is ignored',
    ]);
    assert.deepEqual(await tried('owner, team:acme/core, permission:write'), ['Stranger may be explicit']);
  });

  it('reads a transcript on from where it was, in whole entries', async () => {
    const { stateDir } = filled.settings;
    const read = async (from) => {
      const { entries, next } = await queries.readTranscript(stateDir, 'T-1', from);
      return { texts: entries.map(({ text }) => text), next };
    };
    assert.deepEqual(await read(0), { texts: [], next: 0 });
    const file = `${statePaths(stateDir).logs}/T-1.jsonl`;
    const line = (text) => `${JSON.stringify({ at: 0, kind: 'said', text })}\n`;
    const long = '漢'.repeat(500_000);
    mkdirSync(statePaths(stateDir).logs);
    writeFileSync(file, `${line(long)}{"torn\n${line('second').slice(0, 9)}`);
    const first = await read(0);
    assert.ok(first.texts.length === 1 && first.texts[0] === long);
    appendFileSync(file, line('second').slice(9));
    assert.deepEqual((await read(first.next)).texts, ['second']);
    assert.deepEqual((await read(-100)).texts, ['second']);
    writeFileSync(file, line('what a cut left'));
    assert.deepEqual((await read(first.next)).texts, ['what a cut left']);
  });

  it('reads status and a ticket without scanning any table that grows', async () => {
    const { id, trigger } = await filled.ticket(1);
    await filled.deliver(id, 2);
    const asked = [];
    const watched = db.withPlugin({
      transformQuery: ({ node, queryId }) => (asked.push(db.getExecutor().compileQuery(node, queryId)), node),
      transformResult: async ({ result }) => result,
    });
    await queries.queryStatus(watched, filled.settings);
    for (const name of [id, trigger.url, `${site}/pull/2`]) await queries.queryChain(watched, name);
    await queries.explain(watched, trigger.url);
    for (const list of [queries.endedTickets, queries.queryDecisions, queries.queryTriggers])
      await list(watched, { limit: 5 });

    const bounded =
      /^SCAN (json_each|outages|problems|logins|repositories|schedules|sources|runners|receipts USING (COVERING )?INDEX receipts_failing)\b/;
    const scans = new Set();
    for (const { sql, parameters } of asked) {
      const { rows } = await db.executeQuery(CompiledQuery.raw(`explain query plan ${sql}`, parameters));
      for (const { detail } of rows)
        if (detail.startsWith('SCAN') && !bounded.test(detail)) scans.add(detail);
    }
    assert.deepEqual([...scans], []);
  });
});
