import assert from 'node:assert/strict';
import { reply, savePrompt, stopTicket } from '../../../src/app/commands/index.ts';
import { queryChain, queryPrompts } from '../../../src/app/queries/index.ts';
import { isPaused } from '../../../src/ledger/facts.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText, intercept } from './browser.ts';

describe("the panel's buttons and forms", () => {
  let panel, filled, db, page;
  const { tab, open, button, expectNotice } = browsedPanel((parts) => ({ panel, filled, db, page } = parts));

  const box = () => page.locator('textarea');
  const update = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  const scope = async () => (await queryPrompts(db)).parts.find(({ name }) => name === 'scope').text;
  const messages = async (id) =>
    (await queryChain(db, id)).timeline.flatMap(({ kind, headline }) => (kind === 'heard' ? [headline] : []));

  /** The page's timers stand still until the test moves them, so a slow machine changes nothing. */
  async function stopTime() {
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(Date.now());
  }

  /** The paths that the page posts to from now on. */
  function posts() {
    return page.evaluateHandle(() => {
      const [paths, send] = [[], fetch];
      window.fetch = (to, options) => {
        if (options.method === 'POST') paths.push(new URL(to, location.href).pathname);
        return send(to, options);
      };
      return paths;
    });
  }

  /** Lets the next such request reach the panel, and holds its answer until the result is called. */
  async function holdAnswer(method, during) {
    let release, arrived;
    const [released, held] = [new Promise((go) => (release = go)), new Promise((go) => (arrived = go))];
    await intercept(page, '**', async (route) => {
      if (route.request().method() !== method || !arrived) return route.continue();
      const tell = arrived;
      arrived = undefined;
      const response = await route.fetch({ headers: { ...route.request().headers(), origin: panel.origin } });
      tell();
      await released;
      await route.fulfill({ response });
    });
    await during();
    await held;
    return release;
  }

  async function centreOf(part) {
    const { x, y, width, height } = await part.boundingBox();
    return [x + width / 2, y + height / 2];
  }

  async function blockedTickets(count) {
    for (let issue = 1; issue <= count; issue++) {
      await filled.work((await filled.ticket(issue)).id, {
        state: 'blocked',
        summary: 'No way.\n'.repeat(50),
      });
    }
  }

  it('acts once on a double click, or on a second press before the change could be seen', async () => {
    await blockedTickets(3);
    await stopTime();
    await open('/');
    const sent = await posts();
    const retry = await centreOf(button('Retry').first());
    await page.mouse.click(...retry);
    await expectNotice(/^Retrying T-1/);
    await page.mouse.click(...retry);
    await page.clock.runFor(1000);
    // Some people set their system to take a long time for a double click.
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    const pause = await centreOf(button('Pause'));
    await page.mouse.click(...pause);
    await expectNotice(/^Paused/);
    await page.mouse.click(...pause);
    await page.keyboard.press('Enter');
    assert.deepEqual(await sent.jsonValue(), ['/tickets/T-1/retry', '/pause']);
    assert.equal(await isPaused(db), true);

    await page.clock.runFor(1000);
    await page.mouse.click(...pause);
    await expectNotice(/^Resumed/);
  });

  it('takes no click on a row that an update has just moved under the pointer', async () => {
    await blockedTickets(2);
    await stopTime();
    await open('/');
    const sent = await posts();
    const aim = await centreOf(button('Retry').first());
    await stopTicket(filled.operator, 'T-1');
    await update();
    await expectText(page.locator('h1'), /^1 thing/);
    await page.mouse.click(...aim);
    assert.deepEqual(await sent.jsonValue(), []);
  });

  it('refuses an answer to a question that another has replaced, and keeps it', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'waiting', question: 'Keep the old guide?' });
    await stopTime();
    await open('/tickets/T-1');
    await box().fill('Yes.');
    await reply(filled.operator, 'T-1', 'No.');
    const question = { state: 'waiting', summary: 'So far.', question: 'Delete every guide?' };
    const { trigger } = await db.selectFrom('holdings').select('trigger').executeTakeFirstOrThrow();
    await filled.play(
      'T-1',
      { kind: 'turnBegan', instructions: '', promptRevision: 0 },
      { kind: 'reported', report: question },
      { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [trigger] } },
    );
    await page.keyboard.press('Control+Enter');
    await expectNotice(/^Nothing was done: T-1 has changed/);
    assert.deepEqual(await messages('T-1'), ['operator: No.']);
    assert.equal(await box().inputValue(), 'Yes.');
  });

  it('keeps a message through a reload, a closed tab and the end of its ticket', async () => {
    await filled.ticket(1);
    await open('/tickets/T-1');
    await box().fill('A long thought');
    await page.reload();
    assert.equal(await box().inputValue(), 'A long thought');

    const closed = page;
    page = tab.page = await page.context().newPage();
    await closed.close();
    await open('/tickets/T-1');
    assert.equal(await box().inputValue(), 'A long thought');

    await stopTicket(filled.operator, 'T-1');
    await update();
    await expectText(page.locator('main'), /Stopped by the operator.*was not sent/s);
    assert.equal(await box().inputValue(), 'A long thought');
    await box().press('Control+Enter');
  });

  for (const opened of ['before', 'after']) {
    it(`keeps a closed tab's text when a tab opened ${opened} it was typed has sent another`, async () => {
      await filled.ticket(1);
      await open('/tickets/T-1');
      const first = page;
      if (opened === 'after') await box().fill('A long thought');
      page = tab.page = await page.context().newPage();
      await open('/tickets/T-1');
      if (opened === 'before') await first.locator('textarea').fill('A long thought');
      await box().fill('Quick.');
      await box().press('Control+Enter');
      await expectNotice(/^Given to T-1/);
      await first.close();
      await page.reload();
      assert.equal(await box().inputValue(), 'A long thought');
    });
  }

  for (const [slow, method] of [
    ['answer', 'POST'],
    ['update', 'GET'],
  ]) {
    it(`takes out of the box only what was sent, when the ${slow} is slow`, async () => {
      await filled.ticket(1);
      await stopTime();
      await open('/tickets/T-1');
      await box().fill('First.');
      const release = await holdAnswer(method, () => page.keyboard.press('Control+Enter'));
      await page.keyboard.type('Second.');
      release();
      await expectNotice(/^Given to T-1/);
      assert.equal(await box().inputValue(), 'Second.');
      await page.keyboard.press('Control+Enter');
      await page.waitForFunction(() => document.querySelector('textarea').value === '');
      assert.deepEqual(await messages('T-1'), ['operator: First.', 'operator: Second.']);
      await page.reload();
      assert.equal(await box().inputValue(), '');
    });
  }

  it('shows a send that hangs as busy, then as failed, and does not double it when it is sent again', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'waiting', question: 'Which guide?' });
    await stopTime();
    await open('/tickets/T-1');
    await box().fill('The first.');
    await holdAnswer('POST', () => button('Answer').click());
    assert.equal(await page.locator('#notice').innerText(), 'Sending…');
    assert.ok(await page.locator('#send').isDisabled());

    await page.clock.fastForward(16_000);
    await expectNotice(/did not answer/);
    await box().fill('The first. Or');
    await page.reload();
    assert.equal(await box().inputValue(), 'The first. Or');
    await box().fill('The first.');
    await box().press('Control+Enter');
    await expectNotice(/^Given to T-1/);
    assert.deepEqual(await messages('T-1'), ['operator: The first.']);
  });

  it('refuses a draft that comes back after another save, and shows the difference', async () => {
    await savePrompt(filled.operator, 'scope', 'Docs only.\nBe brief.', 0);
    await open('/prompts/scope');
    await box().fill('Mine.');
    await page.goto(`${panel.origin}/tickets`);
    await savePrompt(filled.operator, 'scope', 'Docs and tests.\nBe brief.', 1);
    await page.goBack();
    assert.equal(await box().inputValue(), 'Mine.');
    await box().press('Control+Enter');
    await expectNotice(/^Nothing was saved/);
    assert.equal(await scope(), 'Docs and tests.\nBe brief.\n');
    await expectText(page.getByRole('alert'), /-Docs only\.\n\+Docs and tests\./);

    page.once('dialog', (dialog) => dialog.accept());
    await button('Discard mine').click();
    await expectText(page.locator('#editor'), /Based on revision 2/);
    assert.equal(await box().inputValue(), 'Docs and tests.\nBe brief.\n');
  });

  it('keeps what is typed into a prompt while it is being saved, on the new revision', async () => {
    await open('/prompts/scope');
    await box().fill('One.');
    const release = await holdAnswer('POST', () => page.keyboard.press('Control+Enter'));
    await page.keyboard.type(' Two.');
    release();
    await expectNotice(/^Saved as revision 1/);
    assert.equal(await box().inputValue(), 'One. Two.');
    await page.keyboard.press('Control+Enter');
    await expectNotice(/^Saved as revision 2/);
    assert.equal(await scope(), 'One. Two.\n');
  });
});
