import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { startBatch } from '../../../src/app/commands/batches.ts';
import { pause, savePrompt } from '../../../src/app/commands/index.ts';
import { addNote } from '../../../src/app/commands/memories.ts';
import { ask } from '../../../src/app/commands/ask.ts';
import { auditTrail } from '../../../src/app/queries/audit.ts';
import { queryChain, explain, queryPrompts } from '../../../src/app/queries/index.ts';
import { adoptSchedules } from '../../../src/app/schedules/adopt-schedules.ts';
import { isPaused, writeFact } from '../../../src/ledger/facts.ts';
import { raiseProblem } from '../../../src/ledger/problems.ts';
import { changeProgress } from '../../../src/ledger/progress.ts';
import { commit, site } from '../../unit/app/filled-ledger.ts';
import { browsedPanel } from './browsed-panel.ts';
import { expectText } from './browser.ts';
import { CommittedWork } from './committed-work.ts';
import { schedule } from './showcase.ts';

describe('the panel in a browser', () => {
  let panel, filled, db, page;
  const { open, button, expectNotice } = browsedPanel((parts) => ({ panel, filled, db, page } = parts));

  const link = (name) => page.getByRole('link', { name });
  const rows = () => page.locator('.row').evaluateAll((all) => all.map(({ id }) => id));
  const stageOf = async (id) => (await queryChain(db, id)).stage;
  const part = async (name) => (await queryPrompts(db)).parts.find((each) => each.name === name);

  it('puts problems and what waits for a person first, and fills in by itself', async () => {
    await open('/');
    assert.equal(await page.locator('h1').innerText(), 'Nothing needs you');
    assert.equal(await page.locator('section').count(), 0);

    for (const issue of [1, 2, 3, 4, 5, 6]) await filled.ticket(issue);
    await filled.complete('T-1');
    await filled.deliver('T-2', 20);
    await filled.work('T-3', { state: 'waiting', question: 'Which guide?' });
    await filled.runner('north', 1);
    await raiseProblem(db, 'source/github', { kind: 'rateLimited', message: 'GitHub asks to wait.' });

    await expectText(
      page.locator('main'),
      /^3 things need you.*GitHub asks to wait.*Which guide.*2 of 3 slots in use.*on local.*north 0 of 1/s,
    );
    assert.deepEqual((await rows()).slice(1), ['T-3', 'T-2', 'T-4', 'T-5', 'T-6']);
    assert.equal(await link('Review').getAttribute('href'), `${site}/pull/20`);
    assert.equal(await page.title(), '(3) Overview · Steward');
  });

  it('offers a repository only where there are several, and keeps that filter from page to page', async () => {
    await filled.ticket(1);
    await open('/tickets');
    assert.equal(await page.locator('#repository, .repository').count(), 0);

    await filled.repository('github:2', 'acme/lib');
    await filled.ticket(1, 'Fix', { repository: 'github:2' });
    await expectText(page.locator('main ul.card'), /acme\/lib.*T-2.*acme\/docs.*T-1/s);
    await page.locator('#repository').fill('acme/l*');
    await Promise.all([page.waitForURL(/repository=/), page.keyboard.press('Enter')]);
    assert.deepEqual(await rows(), ['T-2']);

    for (const name of ['Decisions', 'Triggers', 'Overview']) {
      await link(name).click();
      await page.waitForFunction((title) => document.title.includes(title), name);
      assert.deepEqual(await page.locator('.repository').allInnerTexts(), ['acme/lib']);
    }
    assert.equal((await panel.get('/tickets?repository=acme/none')).status, 404);
  });

  it("shows a ticket's chain, and adds to its transcript without losing what is being typed", async () => {
    const { id, trigger } = await filled.ticket(1);
    await filled.deliver(id, 2);
    await writeFact(db, 'temporalUi', `${panel.origin}/namespaces/default`);
    await open('/tickets/T-1');
    await expectText(
      page.locator('aside'),
      /#2.*c0ffee0.*npm test.*One word.*\$0\.25.*Runner\s+local.*ses_1/s,
    );
    assert.equal(await link('Open the thread').getAttribute('href'), trigger.url);
    assert.match(await link('History in Temporal').getAttribute('href'), /workflows\/ticket%2FT-1$/);

    await page.locator('#message').fill('Half a thou');
    await page.locator('aside summary').click();
    await page.locator('#message').focus();
    await filled.ledger.transact((tx) =>
      changeProgress(tx, id, () => ({ ci: { commit, failed: ['lint'] } })),
    );
    filled.log(id, ['ran', 'git status']);
    await expectText(page.locator('#transcript'), /git status/);
    await expectText(page.locator('aside'), /CI\s+Failed\s+lint.*Threads\s+#1/s);
    await page.keyboard.type('ght');
    assert.equal(await page.locator('#message').inputValue(), 'Half a thought');
    assert.ok(await page.locator('aside pre').isVisible());
  });

  it("shows a ticket's place in the queue, and then its steps as they are done", async () => {
    for (const issue of [1, 2, 3]) await filled.ticket(issue);
    await open('/tickets/T-3');
    await expectText(page.locator('#progress'), /queue: 3$/);

    await filled.play('T-3', { kind: 'slotGranted' });
    const checklist = [
      { text: 'Find it', state: 'done' },
      { text: 'Mend it', state: 'doing' },
    ];
    await filled.ledger.transact((tx) =>
      changeProgress(tx, 'T-3', () => ({ checklist, note: 'In line 3.' })),
    );
    await page.reload();
    await expectText(
      page.locator('#progress'),
      /1 of 2 done\s+✓\s+Find it\s+▸\s+Mend it\s+Latest: In line 3/,
    );
  });

  it("shows a ticket's changes as they come, and a generated file on request", async () => {
    const work = new CommittedWork(filled);
    work.commit('person', { 'guide.md': 'Old.\n' });
    work.fetchMain();
    await filled.ticket(1);
    await open('/tickets/T-1');

    await work.handIn(
      'T-1',
      work.commit('steward', { 'guide.md': '<b>New.\n', 'package-lock.json': '{}\n' }),
    );
    await expectText(page.locator('.patch'), /-Old\.\s+\+<b>New\./);
    await link('Show this file').click();
    await page.waitForURL(/diff\?path=package-lock/);
    await expectText(page.locator('.patch'), /\+\{\}/);
  });

  it('filters the audit trail, and exports what the filter matches', async () => {
    await addNote(filled.operator, 'github', 'Be brief.');
    await pause(filled.operator);
    await open('/audit');
    await page.getByLabel('Action').selectOption('pause');
    await Promise.all([page.waitForURL(/action=pause/), button('Filter').click()]);
    await expectText(page.locator('tbody'), /^[^\n]*pause\s*$/);

    const [download] = await Promise.all([page.waitForEvent('download'), link('Export JSON').click()]);
    const entries = await json(await download.createReadStream());
    assert.deepEqual(
      entries.map(({ action }) => action),
      ['pause'],
    );
  });

  it('takes an answer by keyboard alone', async () => {
    const { id } = await filled.ticket(1);
    await filled.work(id, { state: 'waiting', question: 'Which guide?' });
    await open('/');
    for (const key of ['Tab', 'Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(/T-1#message/);
    await page.locator('#message:focus').waitFor();
    await page.keyboard.type('The first.');
    await page.keyboard.press('Control+Enter');
    await expectNotice(/^Given to T-1/);
    const { stage, timeline } = await queryChain(db, id);
    assert.equal(stage, 'working');
    assert.ok(timeline.some(({ headline }) => headline.includes('The first.')));
    assert.equal(await page.locator('#message').inputValue(), '');
  });

  it('approves a plan from the overview, in the name of the panel', async () => {
    const { id } = await filled.ticket(1);
    await filled.work(id, { state: 'plan', summary: `${'A step.\n'.repeat(11)}The last step.` });
    await open('/');
    await expectText(page.locator('#T-1'), /The last step/);
    assert.equal(await page.locator('.plan p').evaluate((plan) => plan.scrollHeight - plan.clientHeight), 0);
    await button('Approve').press('Enter');
    await expectNotice(/^Approved T-1/);
    assert.equal((await queryChain(db, id)).approvedPlan.number, 1);
    const [{ action, way }] = (await auditTrail(db, { limit: 1 }, {})).items;
    assert.deepEqual([action, way], ['approve', 'panel']);
  });

  it("leads to a long plan on its ticket's page, and approves it there", async () => {
    const { id } = await filled.ticket(1);
    await filled.work(id, { state: 'plan', summary: `${'A step.\n'.repeat(40)}The last step.` });
    await open('/');
    await link('Read the plan').click();
    await page.waitForURL(/T-1#standing/);
    await expectText(page.locator('#standing'), /The last step/);
    await page.getByRole('button', { name: 'Approve' }).press('Enter');
    await expectNotice(/^Approved T-1/);
    await expectText(page.locator('#chain'), /approved[^]*The last step/i);
    assert.equal((await queryChain(db, id)).approvedPlan.number, 1);
  });

  it('retries, and stops only once that is confirmed', async () => {
    const { id } = await filled.ticket(1);
    await filled.work(id, { state: 'blocked' });
    await open('/tickets/T-1');
    await button('Retry').click();
    await expectNotice(/^Retrying T-1/);
    assert.match(await stageOf(id), /working|queued/);

    page.once('dialog', (dialog) => dialog.dismiss());
    await button('Stop').click();
    await page.reload();
    assert.notEqual(await stageOf(id), 'ended');
    page.once('dialog', (dialog) => dialog.accept());
    await button('Stop').click();
    await expectText(page.locator('main'), /Stopped by the operator/);
    assert.equal((await queryChain(db, id)).outcome, 'stopped');
  });

  it('pauses, has a message judged again, and resumes', async () => {
    const { trigger } = await filled.comment(1);
    await filled.judge(trigger, undefined, 'unavailable');
    await open('/');
    await button('Pause').click();
    await expectText(page.locator('main'), /Steward is paused/);
    assert.equal(await isPaused(db), true);

    await button('Evaluate again').click();
    await expectNotice(/judged again\. That waits until you resume/);
    assert.equal((await explain(db, trigger.id))[0].disposition, 'waiting');
    assert.equal(await page.locator('h1').innerText(), 'Nothing needs you');

    await button('Resume').click();
    await expectNotice(/^Resumed/);
    assert.equal(await isPaused(db), false);
  });

  it('refuses a prompt on a stale base, keeps both texts, and then saves, resets and restores', async () => {
    await open('/prompts/scope');
    await page.locator('textarea').fill('Mine.');
    await savePrompt(filled.operator, 'scope', 'Theirs.', 0);
    await button('Save').click();
    await expectNotice(/^Nothing was saved/);
    await expectText(page.getByRole('alert'), /Revision 1 was saved while you were editing.*Theirs\./s);
    assert.equal(await page.locator('textarea').inputValue(), 'Mine.');
    assert.equal((await part('scope')).text, 'Theirs.\n');

    await button('Save mine over revision 1').click();
    await expectNotice(/^Saved as revision 2/);
    assert.equal((await part('scope')).text, 'Mine.\n');
    assert.equal(await page.locator('textarea').inputValue(), 'Mine.\n');
    assert.equal(await page.getByRole('alert').count(), 0);

    page.on('dialog', (dialog) => dialog.accept());
    await button('Reset to the default').click();
    await expectNotice(/^Saved as revision 3/);
    assert.equal(await page.locator('textarea').inputValue(), '');

    await open('/prompts');
    await page.locator('#revision-1').getByRole('button').click();
    await expectText(page.locator('main'), /Restoring it.*scope.*\+Theirs\./s);
    assert.equal((await queryPrompts(db)).revision, 3);
    await button('Restore').click();
    await expectNotice(/^Saved as revision 4/);
    assert.equal((await part('scope')).text, 'Theirs.\n');
  });

  it('counts closed apart from merged, and searches within the filter', async () => {
    for (const [issue, state] of [
      [1, 'merged'],
      [2, 'closed'],
    ]) {
      const { id } = await filled.ticket(issue, `Mend 10${issue === 1 ? '%' : '0'} of the links`);
      await filled.deliver(id, 10 + issue);
      await filled.closePull(id, 10 + issue, state);
    }
    await open('/tickets');
    await expectText(page.locator('.outcomes'), /Merged\s+1\s.*Closed\s+1\s/s);
    await link(/^Closed/).click();
    await page.waitForURL(/outcome=closed/);
    assert.deepEqual(await rows(), ['T-2']);
    await page.getByRole('searchbox').fill(' links MEND');
    await page.keyboard.press('Enter');
    await page.waitForURL(/find=/);
    assert.deepEqual(await rows(), ['T-2']);
    await link(/^Merged/).click();
    await page.waitForURL(/outcome=merged&find=links/);
    assert.deepEqual(await rows(), ['T-1']);
  });

  it('shows markup as text on every page, and fits a phone', async () => {
    const markup = `</textarea></title>"><b id=x>${'W'.repeat(40)}</b><script>throw 1</script>`;
    const { id, trigger } = await filled.ticket(1, markup, { text: markup, url: 'javascript:throw 1' });
    await filled.work(id, { state: 'waiting', summary: markup, question: markup });
    await filled.judge((await filled.comment(2)).trigger, { kind: 'ignore', reason: markup });
    await filled.setPolicy(JSON.stringify({ allow: ['owner'], rules: [{ id: 'a', instruction: markup }] }));
    await savePrompt(filled.operator, 'scope', markup, 0);
    filled.log(id, ['said', markup], ['ran', markup], ['output', markup]);
    const checklist = [{ text: markup, state: 'doing' }];
    await filled.ledger.transact((tx) => changeProgress(tx, id, () => ({ checklist, note: markup })));
    await addNote(filled.operator, 'github', markup);
    await adoptSchedules(filled.operator, [schedule('deps', 'acme/docs', '0 9 * * *', markup)]);
    await startBatch(filled.operator, { pattern: 'acme/*', text: markup });
    const request = await ask(filled.operator, markup);

    await page.setViewportSize({ width: 360, height: 700 });
    const ofTickets = ['/', '/tickets', '/tickets/T-1', '/tickets/T-1/transcript'];
    const ofTriggers = ['/decisions', '/triggers', `/triggers/${trigger.id}`];
    const ofWork = ['/batches', '/batches/B-1', '/schedules', '/schedules/deps', `/ask/${request.thread}`];
    const ofGuidance = ['/policy', '/prompts/scope', '/prompts/revisions/0', '/memories'];
    for (const path of [...ofTickets, ...ofTriggers, ...ofWork, ...ofGuidance, '/audit']) {
      await open(path);
      assert.match(await page.locator('main').textContent(), /<\/textarea><\/title>"><b id=x>/, path);
      assert.equal(await page.locator('#x, main script, [href^=javascript]').count(), 0, path);
      assert.ok((await page.evaluate('document.documentElement.scrollWidth')) <= 360, path);
    }
  });

  it('says when it is out of date, and goes on after a restart', async () => {
    await open('/');
    await panel.whileDown(() => expectText(page.locator('#connection'), /does not answer/));
    await button('Pause').click();
    await expectNotice(/^Paused/);
    await expectText(page.locator('#connection'), /^$/);
  });

  it('shows nothing without the token, and takes a pasted link', async () => {
    await filled.ticket(1, 'A private title');
    const refused = await page.goto(`${panel.origin}/tickets/T-1`);
    assert.equal(refused.status(), 401);
    assert.doesNotMatch(await refused.text(), /private|acme/);

    await page.getByLabel('Link or token').fill('wrong');
    await button('Sign in').click();
    await expectText(page.getByRole('alert'), /not this panel's token/);
    await page.getByLabel('Link or token').fill(` ${panel.link()} `);
    await button('Sign in').click();
    await expectText(page.locator('h1'), /A private title/);
    assert.equal(page.url(), `${panel.origin}/tickets/T-1`);
  });

  it("does nothing for another site's form, though the browser is signed in", async () => {
    const other = createServer((_request, response) => {
      response.setHeader('content-type', 'text/html');
      response.end(`<form method="post" action="${panel.origin}/pause"><button>Go</button></form>`);
    });
    await once(other.listen(0, '127.0.0.1').unref(), 'listening');
    await open('/');
    await page.goto(`http://127.0.0.1:${other.address().port}`);
    other.close();
    await button('Go').click();
    await expectText(page.locator('body'), /did not come from the panel's own pages/);
    assert.equal(await isPaused(db), false);
  });
});
