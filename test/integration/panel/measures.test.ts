import assert from 'node:assert/strict';
import { queryPrompts } from '../../../src/app/queries/index.ts';
import { eventually } from '../../support/eventually.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText } from './browser.ts';

describe("the panel's stats and trials", () => {
  let panel, filled, db, page;
  const { open, button } = browsedPanel((parts) => ({ panel, filled, db, page } = parts));

  it('offers to try a prompt before it is saved, and keeps the draft', async () => {
    assert.doesNotMatch(await (await panel.get('/prompts/worker')).text(), /Try on/);
    await open('/prompts/scope');
    await page.locator('textarea').fill('Leave vendor/ alone.');
    page.once('dialog', (dialog) => dialog.accept());
    await button('Try on the built-in cases').click();
    await page.waitForURL(/\/eval\/\w+/);
    const { trials } = panel.context.service;
    const [{ id }] = trials.reports();
    await eventually(() => trials.report(id).changes.some((change) => change.case === 'talk/thanks'));
    await trials.stop(id);
    await page.reload();

    await expectText(page.locator('main'), /a draft of scope.*Tried\s+In force\s+Accuracy/is);
    await expectText(page.locator('[id="case-talk/thanks"]'), /Expected\s+ignore.*Decided\s+accept/s);
    await page.getByRole('link', { name: 'Back to the draft of scope' }).click();
    await page.waitForURL(/\/prompts\/scope/);
    assert.equal(await page.locator('textarea').inputValue(), 'Leave vendor/ alone.');
    assert.equal((await queryPrompts(db)).revision, 0);
  });

  it('plots a period, and says when it has no ticket or cannot be read', async () => {
    await filled.deliver((await filled.ticket(1)).id, 20);
    await filled.closePull('T-1', 20, 'merged');
    await filled.ticket(2);
    const text = async (query) => (await panel.get(`/stats?${query}`)).text();

    await open('/stats');

    for (const name of [/^Requests. The highest is 2,/, /^Pull requests. The highest is 1,/])
      assert.equal(await page.getByRole('img', { name }).locator('rect').count(), 1);
    assert.match(await text('since=2020-01-01&until=2020-01-31'), /No ticket was opened in this period/);
    assert.match(await text('since=<b>'), /cannot be &quot;&lt;b&gt;&quot;/);
  });
});
