import assert from 'node:assert/strict';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { draftMemory } from '../../../src/app/memory/changes.ts';
import { batchDetail } from '../../../src/app/queries/batches.ts';
import { queryScheduleRuns } from '../../../src/app/queries/schedules.ts';
import { adoptSchedules } from '../../../src/app/schedules/adopt-schedules.ts';
import { membersBeingJudged, moveMember } from '../../../src/ledger/batch-members.ts';
import { pauseBatch, readBatch } from '../../../src/ledger/batches.ts';
import { keptMemories, storeMemory } from '../../../src/ledger/memories.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText } from './browser.ts';
import { schedule } from './showcase.ts';

describe("the panel's batches, schedules and notes", () => {
  let panel, filled, db, page;
  const { open, button, expectNotice } = browsedPanel((parts) => ({ panel, filled, db, page } = parts));

  function pressAndConfirm(name) {
    page.once('dialog', (dialog) => dialog.accept());
    return button(name).click();
  }

  it('reaches a batch from the list, goes on after a pause with a new budget, and stops all', async () => {
    for (const id of [2, 3]) await filled.repository(`github:${id}`, `acme/lib-${id}`);
    await startBatch(filled.operator, { pattern: 'acme/*', text: 'Add <b>a licence</b>' });
    await filled.ledger.transact((tx) => pauseBatch(tx, 'B-1', 'trial'));
    await open('/batches');
    await page.getByRole('link', { name: 'Add <b>a licence</b>' }).click();
    await expectText(page.getByRole('row', { name: 'acme/lib-3' }), /Waiting/);

    await page.getByLabel('New budget').fill('12.5');
    await button('Go on').click();
    await expectNotice(/B-1 goes on\. Its budget is now \$12\.50/);

    await pressAndConfirm('Stop all');
    await expectNotice(/Stopped B-1/);
    assert.deepEqual((await batchDetail(db, 'B-1')).counts, { stopped: 3 });
  });

  it('retries, with a note, a batch that failed while its page was open', async () => {
    await startBatch(filled.operator, { pattern: 'acme/*', text: 'Add a licence' });
    await open('/batches/B-1');
    assert.equal(await page.getByLabel('New budget').isVisible(), false);
    const [member] = await membersBeingJudged(db);
    await filled.ledger.transact((tx) => moveMember(tx, member, { state: 'failed', detail: 'Which one?' }));
    const overview = async (query = '') => (await panel.get(`/${query}`)).text();
    assert.match(await overview(), /1 thing needs you.*B-1 got no ticket in 1 repository/s);
    await filled.repository('github:2', 'acme/lib');
    assert.match(await overview('?repository=lib'), /Nothing needs you/);

    await page.getByLabel(/^Note/).fill('MIT.');
    await button('Retry 1 failed').click();
    await expectNotice(/^Retrying B-1/);
    assert.equal((await readBatch(db, 'B-1')).retryNote, 'MIT.');
    assert.match(await overview(), /Nothing needs you/);
  });

  it('runs a schedule, and says why not again while that run has yet to begin', async () => {
    await adoptSchedules(filled.operator, [schedule('deps', 'acme/docs', '0 9 * * *', 'Update.')]);
    await open('/schedules');
    await button('Run now').press('Enter');
    await expectNotice(/^Started a run of deps/);

    await page.getByRole('link', { name: 'deps' }).click();
    await expectText(page.locator('#runs'), /Pending\s+Run by/);
    await button('Run now').click();
    await expectNotice(/^deps was not run.*has yet to begin/);
    assert.equal((await queryScheduleRuns(db, 'deps', undefined)).length, 1);
  });

  it('adds a note, keeps one that is refused in its box, approves one from the overview and forgets one', async () => {
    await filled.repository('github:2', 'acme/lib');
    const kept = async () => (await keptMemories(db, 'github:2')).map(({ text }) => text);
    const box = page.locator('textarea');
    await open('/memories');
    await page.locator('#where').fill('lib');
    await box.fill(`AKIA${'A'.repeat(16)}`);
    await button('Add the note').click();
    await expectNotice(/^The note seems to hold a secret/);
    assert.match(await box.inputValue(), /^AKIA/);

    await box.fill('Write `<b>`\nin bold.');
    await box.press('Control+Enter');
    await expectNotice(/^Noted as M-1/);
    await expectText(page.locator('#M-1'), /acme\/lib\s+Write `<b>`\nin bold\./);
    assert.equal(await box.inputValue(), '');

    const proposal = { ...draftMemory('M-2', 'github:2', 'Be brief.', 0), ticket: 'T-1' };
    await filled.ledger.transact((tx) => storeMemory(tx, proposal));
    await open('/');
    await button('Approve M-2').click();
    await expectText(page.locator('h1'), /Nothing needs you/);

    await open('/memories');
    await pressAndConfirm('Forget M-1');
    await expectNotice(/^Forgot M-1/);
    assert.deepEqual(await kept(), ['Be brief.']);
  });
});
