import { browsing, expectText } from './browser.ts';
import { serveLedger } from './served-ledger.ts';

/** Gives each test of a `describe` a panel over an empty ledger, and a page. What it returns acts on `tab.page`. */
export function browsedPanel(assign) {
  const tab = browsing();
  let panel;
  beforeEach(async () => {
    panel = await serveLedger();
    assign({ panel, filled: panel.filled, db: panel.filled.db, page: tab.page });
  });
  afterEach(() => panel.close());
  return {
    tab,
    open: (path: string) => tab.page.goto(panel.link(path)),
    button: (name: string) => tab.page.getByRole('button', { name, exact: true }),
    expectNotice: (pattern: RegExp) => expectText(tab.page.locator('#notice'), pattern),
  };
}
