import assert from 'node:assert/strict';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import path from 'node:path';
import { mock } from 'node:test';
import { queryChain, queryPrompts } from '../../../src/app/queries/index.ts';
import { startPanel } from '../../../src/http/panel/app.tsx';
import { waitFingerprint } from '../../../src/http/panel/seen.ts';
import { panelLink } from '../../../src/http/panel/token.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { expireFilteredTriggers } from '../../../src/ledger/expiry.ts';
import { isPaused } from '../../../src/ledger/facts.ts';
import { storeOutage } from '../../../src/ledger/outages.ts';
import { raiseProblem } from '../../../src/ledger/problems.ts';
import { noteRival } from '../../../src/ledger/second-steward.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { addMandate, readMandate } from '../../../src/ledger/tickets.ts';
import { expectReadBy } from '../../../src/ledger/triggers.ts';
import { storeRequest } from '../../../src/ledger/usage.ts';
import { needsRoot, sendAsNobody } from '../../support/visitors.ts';
import { modelRequest } from '../../unit/domain/samples.ts';
import { serveLedger } from './served-ledger.ts';

describe("the panel's routes", () => {
  let panel, filled, origin;
  beforeEach(async () => ({ filled, origin } = panel = await serveLedger()));
  afterEach(() => panel.close());

  const post = (to, fields = {}, headers = { origin, authorization: `Bearer ${panel.token}` }) =>
    fetch(origin + to, { method: 'POST', body: new URLSearchParams(fields), headers });

  it('is unhealthy while there is a problem, and gives its text only for the token', async () => {
    const healthy = await fetch(`${origin}/health`);
    assert.deepEqual(
      [healthy.status, await healthy.json()],
      [200, { healthy: true, paused: false, problems: [] }],
    );

    await filled.judge((await filled.comment(1)).trigger, undefined, 'unavailable');
    await expectReadBy(filled.db, 'github', Date.now() - 1);
    writeFileSync(filled.file, 'maxWorkers: many\n');
    const kinds = ['invalidSettings', 'sourceNotReading', 'evalUnavailable'];
    const unhealthy = await fetch(`${origin}/health`);
    assert.equal(unhealthy.status, 503);
    assert.deepEqual(
      (await unhealthy.json()).problems,
      kinds.map((kind) => ({ kind })),
    );
    assert.match((await (await panel.get('/health')).json()).problems[1].message, /read from github/);
  });

  it('gives metrics in the text format of Prometheus', async () => {
    for (const issue of [1, 2]) await filled.ticket(issue);
    await filled.complete('T-1');
    await filled.runner('north', 3);
    await filled.runner('south', 5, { away: true });
    await raiseProblem(filled.db, 'source/github', { kind: 'rateLimited', message: 'Wait.' });
    const outage = { caller: 'router', since: 0, reason: 'Down.', nextTry: 9000, resetAt: null, wokenAt: 0 };
    await filled.ledger.transact((tx) => storeOutage(tx, outage));
    const lines = (await (await fetch(`${origin}/metrics`)).text()).trimEnd().split('\n');
    for (const line of lines) assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="\w+"\})? [\d.]+)$/);
    const expected = [
      'steward_healthy 0',
      'steward_problems{kind="rateLimited"} 1',
      'steward_problems{kind="modelDown"} 1',
      'steward_open_tickets{stage="working"} 1',
      'steward_ended_tickets{outcome="completed"} 1',
      'steward_slots{state="held"} 1',
      'steward_capacity 5',
      'steward_runners_away 1',
      'steward_cost_dollars_total 0.25',
      'steward_tokens_total{kind="cache_read"} 30',
      'steward_model_requests_total{price="known"} 1',
      'steward_model_next_try_timestamp_seconds{caller="router"} 9',
    ];
    assert.deepEqual(
      lines.filter((line) => expected.includes(line)),
      expected,
    );
  });

  it('acts only with the token and from its own pages, and answers to no strange name', async () => {
    const authorization = `Bearer ${panel.token}`;
    assert.equal((await post('/pause', {}, { origin })).status, 401);
    assert.equal((await post('/pause', {}, { origin, authorization: 'Bearer wrong' })).status, 401);
    assert.equal((await post('/pause', {}, { authorization, origin: 'null' })).status, 403);
    assert.equal(await isPaused(filled.db), false);

    const [answer] = await once(get(`${origin}/metrics`, { headers: { host: 'other.example' } }), 'response');
    assert.equal(answer.resume().statusCode, 421);
  });

  it('stops taking a cookie when its time is up, whatever the browser does with it', async () => {
    const signIn = await fetch(`${panel.link('/tickets')}&stage=queued`, { redirect: 'manual' });
    const [cookie] = signIn.headers.get('set-cookie').split(';');
    const life = Number(/Max-Age=(\d+)/.exec(signIn.headers.get('set-cookie'))[1]) * 1000;
    const statusWith = async (cookie) => (await fetch(origin, { headers: { cookie } })).status;
    assert.equal(await statusWith(cookie), 200);

    const later = Date.now() + life + 1000;
    const clock = mock.method(Date, 'now', () => later);
    try {
      assert.equal(await statusWith(cookie), 401);
      assert.equal(await statusWith(cookie.replace('=', '=9')), 401);
    } finally {
      clock.mock.restore();
    }
    assert.equal(signIn.headers.get('location'), '/tickets?stage=queued');
  });

  it("does not take a cookie that another account's server was sent", async function () {
    needsRoot(this);
    const [cookie] = (await fetch(panel.link(), { redirect: 'manual' })).headers.get('set-cookie').split(';');
    const { host, port } = new URL(origin);
    const asNobody = (path, cookie = '') =>
      sendAsNobody(
        Number(port),
        `GET ${path} HTTP/1.1\r\nhost: ${host}\r\ncookie: ${cookie}\r\nconnection: close\r\n\r\n`,
      );
    assert.match(await asNobody('/', cookie), /^HTTP\/1.1 401/);

    const [, own] = /set-cookie: (.*?);/i.exec(await asNobody(`/?token=${panel.token}`));
    assert.match(await asNobody('/', own), /^HTTP\/1.1 200/);
  });

  it('makes no revision of the prompts where nothing would change', async () => {
    const { text } = (await queryPrompts(filled.db)).parts.find(({ name }) => name === 'worker');
    await post('/prompts/scope/save', { text: 'Docs only.', base: 0 });
    for (const [to, fields] of [
      ['/prompts/worker/save', { text: text.replaceAll('\n', '\r\n'), base: 1 }],
      ['/prompts/scope/save', { text: 'Docs only.\n\n', base: 1 }],
      ['/prompts/scope/save', { text: 'Docs only.', base: 0 }],
      ['/prompts/worker/reset', { base: 1 }],
      ['/prompts/restore', { revision: 1, base: 1 }],
    ]) {
      assert.match(await (await post(to, fields)).text(), /^Nothing changed/, to);
    }
    assert.equal((await queryPrompts(filled.db)).revision, 1);
  });

  it('finds tickets by number, and by words in any order and case', async () => {
    const titles = ['Fix the typo', 'Übersicht [ändern]', 'Mend 10% of the *links*?', 'Move on', 'Node 4'];
    for (const [index, title] of titles.entries()) await filled.ticket(index + 21, title);
    for (const [words, found] of Object.entries({
      ...{ 4: 'T-5 T-4', T4: 'T-4', 't-4': 'T-4', 'T 4': 'T-4', '#23': 'T-3', 'T1 typo': 'T-1' },
      ...{ 'typo  fix': 'T-1', 'typo links': '', 'ÄNDERN] übersicht': 'T-2', '[': 'T-2' },
      ...{ '%': 'T-3', '*': 'T-3', '?': 'T-3', _: '', '^': '' },
    })) {
      const page = await (await panel.get(`/tickets?find=${encodeURIComponent(words)}`)).text();
      assert.equal(page.match(/(?<=id=")T-\d+/g)?.join(' ') ?? '', found, words);
    }
  });

  it('has in the timeline when a ticket was asked for, and notes and messages whole', async () => {
    const long = (end) => `${'A line of it.\n'.repeat(20)}${end}`;
    const at = '2020-02-03T04:05:06.000Z';
    await filled.work((await filled.ticket(1, 'Typo', { at })).id, { state: 'blocked' });
    await post('/tickets/T-1/retry', { text: long('The note ends.') });
    await post('/tickets/T-1/reply', { text: long('The message ends.') });
    await filled.work((await filled.ticket(2)).id, { state: 'waiting', question: long('Which guide?') });
    const { trigger } = await filled.comment(2, { text: long('And the index.') });
    await filled.ledger.transact(async (tx) => {
      const mandate = { ...(await readMandate(tx.db, 'T-2')), trigger: trigger.id, request: trigger.text };
      await addMandate(tx, 'T-2', mandate);
      const extended = { kind: 'extended', by: trigger.sender, to: trigger, acknowledgement: 'Yes.' };
      await apply(tx, 'T-2', `${trigger.id}/extended`, extended);
    });
    const [, second] = (await (await panel.get('/tickets/T-2')).text()).split('id="timeline"');
    assert.ok(second.includes(long('Which guide?')));
    assert.ok(second.includes(long('And the index.')));

    const [top, timeline] = (await (await panel.get('/tickets/T-1')).text()).split('id="timeline"');
    assert.ok(timeline.includes(long('The note ends.')));
    assert.ok(timeline.includes(long('The message ends.')));
    assert.match(timeline, new RegExp(`${at}.*Asked by owner`));
    assert.match(top, new RegExp(`asked by <bdi>owner</bdi> <time datetime="${at}`));
  });

  it('shows how long a ticket has really waited, after a pause', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'waiting', question: 'Which guide?' });
    await filled.db
      .updateTable('tickets')
      .set({ changed_at: Date.now() - 3 * 3_600_000 })
      .execute();
    await post('/pause');
    await post('/resume');
    for (const path of ['/', '/tickets']) assert.match(await (await panel.get(path)).text(), />3h ago</);
  });

  it('offers to judge again a message that a stop dropped, but not one whose text has expired', async () => {
    const offered = async ({ id }) =>
      /Evaluate again/.test(await (await panel.get(`/triggers/${id}`)).text());
    await filled.ticket(1);
    const { trigger: unread } = await filled.comment(1);
    await filled.play('T-1', { kind: 'heard', trigger: unread, standing: 'allowed', route: 'given' });
    const { trigger: old } = await filled.comment(2, { disposition: 'filtered' });
    assert.deepEqual([await offered(unread), await offered(old)], [false, true]);

    await post('/tickets/T-1/stop');
    await expireFilteredTriggers(filled.ledger, Date.now() + 1000);
    assert.deepEqual([await offered(unread), await offered(old)], [true, false]);
  });

  it('takes a retry once for its key, and a message that was turned away once more', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'blocked' });
    for (const round of [1, 2]) {
      assert.equal(await (await post('/tickets/T-1/retry', { key: 'k' })).text(), 'Retrying T-1.', round);
    }
    const send = () => post('/tickets/T-1/reply', { text: 'Go on.', key: 'k' });
    await send();
    await filled.db
      .updateTable('triggers')
      .set({ disposition: 'filtered' })
      .where('id', 'like', 'operator:%')
      .execute();
    assert.equal((await send()).status, 200);
    await send();
    const kinds = (await queryChain(filled.db, 'T-1')).timeline.map(({ kind }) => kind);
    assert.deepEqual(
      kinds.filter((kind) => kind === 'retry' || kind === 'heard'),
      ['retry', 'heard', 'heard'],
    );
  });

  it('approves only the commit that the page showed, and once', async () => {
    const { id } = await filled.ticket(1);
    const delivery = { commit: 'abcdef012', summary: 'Done.', next: 'publish', passedCheck: null };
    const approval = { subject: 'size', delivery, excesses: ['Too long.'], asker: null, isGiven: false };
    await filled.work(id, { state: 'blocked' });
    const { body } = await filled.db.selectFrom('tickets').select('body').executeTakeFirstOrThrow();
    const waiting = { stage: 'approval', body: JSON.stringify({ ...body, hold: null, approval }) };
    await filled.db.updateTable('tickets').set(waiting).execute();
    for (const path of ['/', `/tickets/${id}`]) {
      const page = await (await panel.get(path)).text();
      assert.ok(page.includes('abcdef0') && page.includes(`/tickets/${id}/approve`), path);
    }

    assert.equal((await post(`/tickets/${id}/approve`, { seen: 'another' })).status, 409);
    const seen = waitFingerprint(await queryChain(filled.db, id));
    for (const round of [1, 2])
      assert.equal(
        await (await post(`/tickets/${id}/approve`, { seen, key: 'k' })).text(),
        `Approved ${id}.`,
        round,
      );
    const { stage, timeline } = await queryChain(filled.db, id);
    assert.deepEqual([stage, timeline.filter(({ kind }) => kind === 'approved').length], ['working', 1]);
  });

  it('lists a plan, shows it whole, and approves no other than the one that the page showed', async () => {
    const { id } = await filled.ticket(1);
    const steps = 'A step. '.repeat(60);
    await filled.work(id, { state: 'plan', summary: `${steps}<b>Spaces</b>` });
    const seen = waitFingerprint(await queryChain(filled.db, id));
    assert.match(await (await panel.get('/')).text(), /A step\..*&lt;b&gt;Spaces.*\/approve"/s);
    assert.match(await (await panel.get(`/tickets/${id}`)).text(), /&lt;b&gt;Spaces.*\/approve"/s);

    await post(`/tickets/${id}/reply`, { text: 'Use tabs.' });
    await filled.play(
      id,
      { kind: 'turnBegan', instructions: '', promptRevision: 4 },
      { kind: 'reported', report: { state: 'plan', summary: `${steps}Tabs` } },
      {
        kind: 'turnEnded',
        result: {
          ending: { kind: 'finished' },
          read: (await readTicket(filled.db, id)).inbox.map((input) => input.id),
        },
      },
    );
    assert.equal((await post(`/tickets/${id}/approve`, { seen })).status, 409);
    await post(`/tickets/${id}/approve`, { seen: waitFingerprint(await queryChain(filled.db, id)) });
    assert.match(await (await panel.get(`/tickets/${id}`)).text(), /Approved plan 2.*Tabs/s);
  });

  it('leaves a plan that is too long for the overview to be approved on its own page', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'plan', summary: 'A step. '.repeat(100) });
    await filled.work((await filled.ticket(2)).id, { state: 'plan', summary: 'A step.\n'.repeat(13) });
    const page = await (await panel.get('/')).text();
    assert.equal(page.match(/Read the plan/g).length, 2);
    assert.ok(!page.includes('/approve'));
  });

  it("gives today's cost of the repositories that the filter covers, and a way back from a slip in it", async () => {
    await filled.repository('github:2', 'acme/lib');
    for (const [repository, cost] of [
      ['github', 1],
      ['github:2', 2],
    ])
      await filled.ledger.transact((tx) => storeRequest(tx, 'eval/1', modelRequest({ cost }), repository));
    const text = async (path) => (await panel.get(path)).text();
    assert.match(await text('/'), /Today \(UTC\): \$3\.00/);
    assert.match(await text('/?repository=lib'), /Today \(UTC\), in lib: \$2\.00/);
    assert.match(await text('/tickets?repository=lob'), /acme\/lib.*href="\/tickets">Clear the filters/s);
  });

  it("leaves out another repository's problems under a filter, but not the service's", async () => {
    await filled.repository('github:2', 'acme/lib');
    await raiseProblem(filled.db, 'a', {
      kind: 'deliveryFailing',
      message: 'Of lib.',
      repository: 'github:2',
    });
    await raiseProblem(filled.db, 'b', { kind: 'rateLimited', message: 'Of all.' });
    const shown = async (path) => (await (await panel.get(path)).text()).match(/Of (lib|all)/g).sort();
    assert.deepEqual(await shown('/?repository=acme/docs'), ['Of all']);
    assert.deepEqual(await shown('/?repository=acme/lib'), ['Of all', 'Of lib']);
  });

  it('offers to resume beside a second Steward', async () => {
    await noteRival(filled.db, 'github', {
      url: 'https://github.com/acme/docs/issues/1',
      seenAt: 0,
      isOlder: true,
    });
    assert.match(await (await panel.get('/')).text(), /Another Steward.*action="\/resume".*Resume this one/s);
    assert.equal(await (await post('/resume')).text(), 'Resumed.');
    assert.equal((await panel.get('/health')).status, 200);
  });

  it('answers bad input with its cause', async () => {
    await filled.ticket(1);
    for (const [send, status, cause] of [
      [() => panel.get('/tickets/T-9'), 404, /T-9/],
      [() => panel.get('/prompts/nothing'), 400, /nothing/],
      [() => panel.get('/tickets?stage=done'), 400, /must be one of/],
      [() => panel.get(`/tickets?find=${'x'.repeat(15_000)}`), 400, /Search for/],
      [() => panel.get('/triggers?before=-1'), 400, /whole number/],
      [() => post('/tickets/T-1/reply', { text: ' ' }), 400, /empty/],
      [() => post('/tickets/T-1/retry'), 409, /T-1/],
      [() => post('/tickets/T-1/reply', { text: 'x'.repeat(2 ** 20) }), 413, /too long/],
    ]) {
      const answer = await send();
      assert.match(await answer.text(), cause);
      assert.equal(answer.status, status, String(send));
    }
  });

  it('pages a long list under its filter, and sends nothing for a page that has not changed', async () => {
    for (let issue = 1; issue <= 52; issue++) await filled.ticket(issue);
    const first = await (await panel.get('/tickets?stage=queued')).text();
    const older = /rel="next" href="(.*?)"/.exec(first)[1].replaceAll('&amp;', '&');
    const second = await (await panel.get(`/tickets${older}`)).text();
    assert.deepEqual(second.match(/(?<=id=")T-\d+/g), ['T-2', 'T-1']);
    assert.match(await (await panel.get('/')).text(), /42 more/);

    const etag = (await panel.get('/prompts/worker')).headers.get('etag');
    const headers = { authorization: `Bearer ${panel.token}`, 'if-none-match': etag };
    assert.equal((await fetch(`${origin}/prompts/worker`, { headers })).status, 304);
  });

  it('keeps its token to its owner, links to a reachable address, and names a busy port', async () => {
    assert.equal(statSync(path.join(filled.settings.stateDir, 'panel-token')).mode & 0o777, 0o600);
    assert.equal(panelLink({ host: '0.0.0.0', port: 1 }, 'x'), 'http://127.0.0.1:1/?token=x');
    assert.equal(panelLink({ host: '::1', port: 1 }, 'x'), 'http://[::1]:1/?token=x');
    await assert.rejects(startPanel(panel.context), /the port is in use.*panel\.port/);
  });
});
