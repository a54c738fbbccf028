import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { eventually } from '../../support/eventually.ts';

/** The headless shell is the same engine without the browser's windows, which take most of the processor time. */
const program = ['chromium-headless-shell', 'chromium', 'chromium-browser']
  .flatMap((name) =>
    (process.env.PATH ?? '').split(path.delimiter).map((directory) => path.join(directory, name)),
  )
  .find((file) => existsSync(file));

/** Chromium heeds only the last such list, so this one must also name what Playwright turns off. */
const featuresOff = [
  // Each window would load two pages for an address bar that nobody sees, which costs more than most tests do.
  ...['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'WebUIOmniboxFullPopup', 'SpareRendererForSitePerProcess'],
  // These use the network unasked.
  ...[
    'MediaRouter',
    'NetworkTimeServiceQuerying',
    'OptimizationHints',
    'PreconnectToSearch',
    'AimEnabled',
    'LensOverlay',
  ],
  // These get in the way of driving a page.
  ...[
    'PaintHolding',
    'HttpsUpgrades',
    'DestroyProfileOnBrowserClose',
    'AvoidUnnecessaryBeforeUnloadCheckSync',
  ],
];

/** It can resolve no name, so it reaches only the loopback addresses that it is given. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: program ?? assert.fail('Chromium is not on the PATH.'),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      `--disable-features=${featuresOff.join()}`,
      '--disable-gpu',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** A page with no cookie for each test of a `describe`. A test fails if a script of the page did. */
export function browsing(): { page: Page } {
  const tab = {};
  let browser, errors;
  before(async function () {
    // CI installs Chromium, so there its absence is a failure.
    if (!program && !process.env.CI) this.skip();
    browser = await launchChromium();
  });
  beforeEach(async () => {
    errors = [];
    tab.page = await (await browser.newContext()).newPage();
    tab.page.on('pageerror', (error) => errors.push(error.message));
  });
  afterEach(async () => {
    await tab.page.context().close();
    assert.deepEqual(errors, []);
  });
  after(() => browser?.close());
  return tab;
}

/** `page.route`, which on a loaded page returns before it holds: a key press can then send a request past it. */
export async function intercept(page: Page, ...route: Parameters<Page['route']>) {
  await page.route(...route);
  await page.route('**/intercepted', (probe) => probe.fulfill({ status: 204 }));
  const probe = () => page.evaluate(async () => (await fetch('/intercepted')).status === 204);
  await eventually(probe, { what: 'requests to be intercepted' });
}

export function expectText(part: Locator, pattern: RegExp) {
  return eventually(async () => assert.match(await part.innerText(), pattern) ?? true, { what: 'a text' });
}
