import assert from 'node:assert/strict';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import path from 'node:path';
import { isPaused } from '../../src/ledger/facts.ts';
import { raiseProblem } from '../../src/ledger/problems.ts';
import { addSpending } from '../../src/ledger/spending.ts';
import { expectReadBy } from '../../src/ledger/triggers.ts';
import { startPanel } from '../../src/panel/server.ts';
import { panelLink } from '../../src/panel/token.ts';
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
    await filled.ledger.transact((tx) => addSpending(tx, 0.25));
    await filled.runner('north', 3);
    await filled.runner('south', 5, { away: true });
    await raiseProblem(filled.db, 'source/github', { kind: 'rateLimited', message: 'Wait.' });
    const lines = (await (await fetch(`${origin}/metrics`)).text()).trimEnd().split('\n');
    for (const line of lines) assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="\w+"\})? [\d.]+)$/);
    const expected = [
      'steward_healthy 0',
      'steward_problems{kind="rateLimited"} 1',
      'steward_open_tickets{stage="working"} 1',
      'steward_ended_tickets{outcome="completed"} 1',
      'steward_slots{state="held"} 1',
      'steward_capacity 5',
      'steward_runners_away 1',
      'steward_cost_dollars_total 0.25',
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

  it('answers bad input with its cause', async () => {
    await filled.ticket(1);
    for (const [send, status, cause] of [
      [() => panel.get('/tickets/T-9'), 404, /T-9/],
      [() => panel.get('/prompts/nothing'), 400, /nothing/],
      [() => panel.get('/tickets?stage=done'), 400, /must be one of/],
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
