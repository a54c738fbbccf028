import assert from 'node:assert/strict';
import { pause } from '../../../src/app/commands/index.ts';
import { batchDetail, queryBatches } from '../../../src/app/queries/batches.ts';
import { treatTrigger } from '../../../src/ledger/triggers.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText, intercept } from './browser.ts';

describe("the panel's form to ask for work", () => {
  let filled, db, page;
  const { open, button, expectNotice } = browsedPanel((parts) => ({ filled, db, page } = parts));
  beforeEach(async () => {
    await filled.repository('github:2', 'acme/lib');
    await filled.repository('github:3', 'acme/web');
    await open('/ask');
  });

  const messages = () => db.selectFrom('triggers').select(['body', 'repository']).orderBy('seq').execute();
  async function fill(text, repository) {
    await page.getByLabel('Request').fill(text);
    await page.locator('#where').fill(repository);
  }
  /** Steward takes the next form, and the page never hears of it. */
  const loseNextAnswer = () =>
    intercept(
      page,
      (url) => url.pathname === '/ask' && url.search === '',
      async (route) => {
        await route.fetch({
          headers: { ...(await route.request().allHeaders()), origin: new URL(page.url()).origin },
        });
        await route.abort();
      },
      { times: 1 },
    );

  it('takes a request once, through a double click and a lost answer, and shows what becomes of it', async () => {
    await fill('Fix <b>the</b> links', 'acme/nothing');
    await button('Ask').click();
    await expectNotice(/no repository that matches "acme\/nothing"/);

    await page.locator('#where').fill(' lib ');
    await loseNextAnswer();
    await button('Ask').dblclick();
    await expectNotice(/did not answer/);
    await button('Ask').dblclick();
    await expectText(page.locator('main'), /Fix <b>the<\/b> links.*The router is reading it/s);
    await expectNotice(/^Asked/);
    const [{ body: request, repository }, ...others] = await messages();
    assert.deepEqual([request.text, repository, others], ['Fix <b>the</b> links', 'github:2', []]);

    await filled.accept(request, { id: request.thread, url: request.thread }, 'Fix the links', 'github:2');
    await page.reload();
    await expectText(page.locator('main'), /Accept\s+It is clear.*acme\/lib.*T-1 Fix the links/s);
    await page.getByRole('link', { name: 'Ask for work' }).click();
    await expectText(page.locator('h1'), /Ask for work/);
    assert.equal(await page.getByLabel('Request').inputValue(), '');
  });

  it('says why a request waits, and takes the answer to which repository is meant', async () => {
    await pause(filled.operator);
    await fill('Fix the links', '');
    await page.getByLabel('Request').press('Control+Enter');
    await expectText(page.locator('main'), /Waiting\s+Steward is paused/);

    const [{ body: request }] = await messages();
    const judging = { disposition: 'judging', standing: 'allowed', reason: '', policyVersion: 'v1' };
    await filled.ledger.transact((tx) => treatTrigger(tx, request.id, judging));
    await filled.judge(request, { kind: 'answer', reason: 'It names no repository.' });
    await page.reload();
    await page.getByLabel('Your answer').fill('acme/web');
    await page.keyboard.press('Enter');
    await expectNotice(/^Answered/);
    assert.equal((await messages())[1].body.text, 'acme/web');
    assert.equal(await page.getByLabel('Your answer').count(), 0);
  });

  it("shows a pattern's repositories first, and starts one batch in those that stay ticked", async () => {
    await fill('Move to Node 22', 'acme/w*');
    await button('Ask').dblclick();
    await expectText(page.locator('main'), /1 repository matches/);
    await page.locator('#where').fill('acme/*');
    await button('Start the batch').click();
    await expectText(page.locator('main'), /3 repositories match/);
    assert.deepEqual((await queryBatches(db, { limit: 9 })).items, []);

    await page.getByLabel('acme/web').uncheck();
    await page.getByLabel('Budget').fill('12.5');
    await page.evaluate(`import('/assets/updates.js').then(({ update }) => update())`);
    await loseNextAnswer();
    await button('Start the batch').click();
    await expectNotice(/did not answer/);
    await button('Start the batch').dblclick();
    await page.waitForURL(/batches\/B-1$/);
    const { request, budget, members } = await batchDetail(db, 'B-1');
    assert.deepEqual(
      [request, budget, members.map(({ repository }) => repository).sort()],
      ['Move to Node 22', 12.5, ['acme/docs', 'acme/lib']],
    );
    assert.equal((await queryBatches(db, { limit: 9 })).items.length, 1);
  });
});
