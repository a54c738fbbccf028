import assert from 'node:assert/strict';
import type { Figure, Size } from './figure.ts';
import { compareGrowth } from './growth.ts';
import { withService } from './service.ts';

const MEGABYTE = 1_000_000;
/** The forge puts the time before each line. */
const STAMP_BYTES = 29;
const passed = `\x1b[32m✓\x1b[0m the parser keeps a line that ends in a backslash (3 ms)\n`;
const failure = 'AssertionError: expected 3 to equal 4';
const end = `${failure}\n##[error]Process completed with exit code 1.\nCleaning up\n`;

export function measure(size: Size): Promise<Figure> {
  return withService({ github: { ciSettle: '0s' } }, (stage) =>
    compareGrowth(stage, size, {
      full: 100 * MEGABYTE,
      describe: (bytes) => `a CI log of ${bytes / MEGABYTE} MB`,
      async play(bytes, step) {
        const { github, agent, steward } = stage;
        const { id, pull } = await stage.inReview();
        const log = passed.repeat(bytes / (STAMP_BYTES + Buffer.byteLength(passed))) + end;
        const turn = await step("a failed job to the worker's turn", async () => {
          await github.ci(pull.head(), 'test', 'failure', { log });
          return agent.nextTurn();
        });
        assert.ok(turn.prompt.includes(failure) && turn.prompt.length < 50_000);
        await steward.run('stop', id);
        for (const run of github.record.checkRuns) run.log = '';
      },
    }),
  );
}
