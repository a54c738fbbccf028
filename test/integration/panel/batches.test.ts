import assert from 'node:assert/strict';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { batchDetail } from '../../../src/app/queries/batches.ts';
import { pauseBatch } from '../../../src/ledger/batches.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText } from './browser.ts';

describe("a batch's page", () => {
  let filled, page;
  const { open, button, expectNotice } = browsedPanel((parts) => ({ filled, page } = parts));

  it('is reached from the list, goes on after a pause with a new budget, and stops all', async () => {
    for (const id of [2, 3]) await filled.repository(`github:${id}`, `acme/lib-${id}`);
    await startBatch(filled.operator, { pattern: 'acme/*', text: 'Add <b>a licence</b>' });
    await filled.ledger.transact((tx) => pauseBatch(tx, 'B-1', 'trial'));
    await open('/batches');
    await page.getByRole('link', { name: 'Add <b>a licence</b>' }).click();
    await expectText(page.getByRole('row', { name: 'acme/lib-3' }), /Waiting/);

    await page.getByLabel('New budget').fill('12.5');
    await button('Go on').click();
    await expectNotice(/B-1 goes on\. Its budget is now \$12\.50/);

    page.once('dialog', (dialog) => dialog.accept());
    await button('Stop all').click();
    await expectNotice(/Stopped B-1/);
    assert.deepEqual((await batchDetail(filled.db, 'B-1')).counts, { stopped: 3 });
  });
});
