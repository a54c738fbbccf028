// Writes the manual's pictures of the panel, over the ledger that its tests use.
import path from 'node:path';
import { sql } from 'kysely';
import { launchChromium } from '../test/integration/panel/browser.ts';
import { serveLedger } from '../test/integration/panel/served-ledger.ts';
import { fillShowcase } from '../test/integration/panel/showcase.ts';

const pictures = [
  { name: 'overview', address: '/', colorScheme: 'light', height: 1000 },
  { name: 'ticket', address: '/tickets/T-1', colorScheme: 'dark', height: 930 },
] as const;

const panel = await serveLedger();
const browser = await launchChromium();
try {
  await fillShowcase(panel.filled);
  await sql`update tickets set changed_at = changed_at - (11 - number) * (11 - number) * 50000`.execute(
    panel.filled.db,
  );
  for (const { name, address, colorScheme, height } of pictures) {
    const page = await browser.newPage({
      colorScheme,
      viewport: { width: 1280, height },
      deviceScaleFactor: 1.5,
    });
    await page.goto(panel.link(address));
    await page.screenshot({ path: path.join(import.meta.dirname, `../docs/images/${name}.png`) });
  }
} finally {
  await browser.close();
  await panel.close();
}
