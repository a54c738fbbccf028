import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { recordAct } from '../../../src/ledger/audit.ts';
import { serveLedger } from './served-ledger.ts';

describe("the panel's audit trail", () => {
  let panel;
  before(async () => {
    panel = await serveLedger();
    const hostile = { action: 'stop', subject: '<b>', detail: '<script>', url: 'javascript:alert(1)' };
    await panel.filled.ledger.transact(async (tx) => {
      for (let count = 0; count < 1001; count++)
        await recordAct(tx, { who: 'github:<i>', way: 'thread' }, hostile);
    });
    const headers = { authorization: `Bearer ${panel.token}`, origin: panel.origin };
    await fetch(`${panel.origin}/pause`, { method: 'POST', headers });
  });
  after(() => panel.close());

  it('shows text as text, and links exports with its filters', async () => {
    const page = await (await panel.get('/audit?action=stop&who=&since=')).text();
    assert.match(page, /github:&lt;i&gt;[^]*&lt;script&gt;/);
    assert.doesNotMatch(page, /javascript:|<i>|<b>/);
    assert.ok(page.includes('href="/audit.csv?action=stop"'));
  });

  it('exports all that matches, to those who are signed in', async () => {
    const csv = await panel.get('/audit.csv?action=stop');
    assert.match(csv.headers.get('content-disposition'), /^attachment/);
    assert.equal(parse(await csv.text(), { columns: true }).length, 1001);
    assert.deepEqual(
      (await (await panel.get('/audit.json?way=panel')).json()).map(({ action }) => action),
      ['pause'],
    );
    assert.equal((await panel.get('/audit.csv?since=yesterday')).status, 400);
    assert.equal((await fetch(`${panel.origin}/audit.csv`)).status, 401);
  });
});
