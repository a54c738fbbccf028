import assert from 'node:assert/strict';
import axe from 'axe-core';
import { pause } from '../../../src/app/commands/index.ts';
import { pages } from '../../../src/http/panel/page-list.ts';
import { raiseProblem } from '../../../src/ledger/problems.ts';
import { browsing } from './browser.ts';
import { serveLedger } from './served-ledger.ts';
import { fillShowcase } from './showcase.ts';

const [desktop, phone] = [
  { width: 1280, height: 900 },
  { width: 360, height: 700 },
];

/** A page that has no parameter needs no line here or in the showcase. These are other states of such pages. */
const otherStates = ['/ask?repository=acme/*', '/tickets/T-99'];

describe('every page of the panel', () => {
  const tab = browsing();
  let panel, addresses;
  before(async () => {
    const { filled } = (panel = await serveLedger());
    const { trials } = panel.context.service;
    const trial = await trials.start(filled.operator, { cases: 'builtIn', limit: 10 });
    await trials.ended(trial.id);
    addresses = { ...(await fillShowcase(filled)), '/eval/:id': [`/eval/${trial.id}`] };
    const word = 'W'.repeat(80);
    const { id } = await filled.ticket(90, word, { text: word });
    await filled.work(id, { state: 'plan', summary: `${word}\n`.repeat(30) });
    await raiseProblem(filled.db, 'source/github', {
      kind: 'rateLimited',
      message: `Wait, says \`${word}\`.`,
    });
    await pause(filled.operator);
  });
  after(() => panel.close());

  /** Axe's findings and sideways scrolling: on a desktop in the light, and on a phone in the dark. */
  async function faultsOf(address, prepareOnPhone = async () => {}) {
    const { page } = tab;
    const faults = [];
    await page.evaluate(axe.source);
    for (const [colorScheme, size] of [
      ['light', desktop],
      ['dark', phone],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(size);
      if (size === phone) await prepareOnPhone();
      const { violations } = await page.evaluate(
        `axe.run({ resultTypes: ['violations'], rules: { 'target-size': { enabled: true } } })`,
      );
      for (const { id, nodes } of violations)
        faults.push(`${address}, ${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      const width = await page.evaluate('document.documentElement.scrollWidth');
      if (width > size.width) faults.push(`${address} is ${width} pixels wide on a screen of ${size.width}`);
    }
    return faults;
  }

  it('passes axe in the light and in the dark, and fits a phone', async function () {
    this.timeout(240_000);
    const { page } = tab;
    await page.goto(panel.origin);
    const faults = await faultsOf('signing in');
    await page.goto(panel.link());
    const listed = pages.flatMap(({ path }) =>
      path.includes(':')
        ? (addresses[path] ?? assert.fail(`Give showcase.ts an address for ${path}.`))
        : path,
    );
    for (const address of [...listed, ...otherStates]) {
      const answer = await page.goto(panel.origin + address);
      if (listed.includes(address)) assert.equal(answer.status(), 200, address);
      faults.push(...(await faultsOf(address)));
    }
    assert.deepEqual(faults, []);
  });

  it("is reached by keyboard through a phone's menu, which an update leaves open", async () => {
    const { page } = tab;
    await page.goto(panel.link('/ask'));
    const openMenu = async () => {
      assert.equal(await page.locator('#menu').isVisible(), false);
      for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    };
    assert.deepEqual(await faultsOf('the menu', openMenu), []);
    await page.evaluate(`import('/assets/updates.js').then(({ update }) => update())`);

    const reached = [];
    const inMenu = pages.filter(({ menu }) => menu).map(({ path }) => path);
    while (reached.length <= inMenu.length) {
      await page.keyboard.press('Tab');
      reached.push(await page.locator(':focus').getAttribute('href'));
    }
    assert.deepEqual(reached.toSorted(), ['/ask', ...inMenu].sort());
    await page.keyboard.press('Escape');
    assert.equal(await page.locator(':focus').getAttribute('id'), 'open-menu');
  });

  it('would fail for a fault', async () => {
    await tab.page.goto(panel.link('/ask'));
    await tab.page
      .locator('h1')
      .evaluate((heading) => Object.assign(heading.style, { color: '#222', width: '400px' }));
    assert.match((await faultsOf('/ask')).join('\n'), /^\/ask, dark: color-contrast.*pixels wide/s);
  });
});
