import assert from 'node:assert/strict';
import { draftMemory } from '../../../src/app/memory/changes.ts';
import { storeMemory } from '../../../src/ledger/memories.ts';
import { serveLedger } from './served-ledger.ts';

describe("the panel's notes", () => {
  let panel;
  before(async () => (panel = await serveLedger()));
  after(() => panel.close());

  async function post(to: string, fields = {}) {
    const headers = { origin: panel.origin, authorization: `Bearer ${panel.token}` };
    const answer = await fetch(panel.origin + to, {
      method: 'POST',
      body: new URLSearchParams(fields),
      headers,
    });
    return `${answer.status} ${await answer.text()}`;
  }
  const page = async (path = '/memories') => (await panel.get(path)).text();

  it('are added, shown as text, approved and forgotten', async () => {
    assert.match(await page(), /No notes yet/);
    assert.equal(await post('/memories', { text: 'Write `<b>`\r\nin bold.' }), '200 Noted as M-1.');
    assert.match(
      await post('/memories', { text: `AKIA${'A'.repeat(16)}` }),
      /^400 The note seems to hold a secret/,
    );
    assert.match(await page(), /Write `&lt;b&gt;`\nin bold\./);

    const proposal = { ...draftMemory('M-2', 'github', 'Be brief.', 0), ticket: 'T-1' };
    await panel.filled.operator.ledger.transact((tx) => storeMemory(tx, proposal));
    assert.match(await page('/'), /Proposed notes[^]*Be brief\./);
    assert.equal(await post('/memories/M-2/approve'), '200 Approved M-2.');
    assert.equal(await post('/memories/M-1/forget'), '200 Forgot M-1.');
    assert.match(await post('/memories/M-1/forget'), /^404 There is no note "M-1"/);

    assert.doesNotMatch(await page('/'), /Proposed notes/);
    assert.match(await page(), /Be brief\.[^]*approved by/);
    assert.doesNotMatch(await page(), /in bold/);
  });
});
