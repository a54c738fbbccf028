import assert from 'node:assert/strict';
import { report, sh } from '../test/support/parts.ts';
import type { Figure, Size } from './figure.ts';
import { compareGrowth } from './growth.ts';
import { withService } from './service.ts';

const limits = { maxFiles: 20_000, maxLines: 1_000_000 };

/** Files of 20 lines, a hundred to a folder. No two are alike, in one ticket or across them. */
const writing = (ticket: string, files: number): string => `
  const { mkdirSync, writeFileSync } = require("node:fs");
  for (let file = 0; file < ${files}; file++) {
    const folder = "lib/part-" + Math.floor(file / 100);
    mkdirSync(folder, { recursive: true });
    writeFileSync(folder + "/file-" + file + ".txt", ("A line of ${ticket} in file " + file + "\\n").repeat(20));
  }`;

export function measure(size: Size): Promise<Figure> {
  return withService({ policy: { limits } }, async (stage) => {
    const { github, steward } = stage;
    const { origin, searchParams } = new URL((await steward.run('panel')).trim());
    const headers = { authorization: `Bearer ${searchParams.get('token')}` };

    return compareGrowth(stage, size, {
      full: 10_000,
      describe: (files) => `a diff of ${files} files`,
      async play(files, step) {
        const { issue, id, turn } = await stage.working();
        await sh(turn, `node -e '${writing(id, files)}' && git add -A && git commit -qm "Add the files"`);
        await step('a report to the result', async () => {
          await report(turn, 'ready');
          await issue.expectReply((await github.expectPullRequest({ timeout: 120_000 })).url);
        });
        await step("the panel's first page", async () => {
          const page = await fetch(`${origin}/tickets/${id}/diff`, { headers });
          assert.match(await page.text(), /lib\/part-0\/file-0\.txt/);
        });
        await step('`steward diff`', async () => {
          assert.equal((await steward.run('diff', id)).match(/^\+A line/gm).length, 20 * files);
        });
      },
    });
  });
}
