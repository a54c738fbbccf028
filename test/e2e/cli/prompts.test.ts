import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { retryTicket, savePrompt } from '../../../src/app/commands/index.ts';
import { inProcess } from '../../integration/app/stories/stage.ts';
import { FilledLedger } from '../../unit/app/filled-ledger.ts';
import { steward } from './steward.ts';

describe('steward prompts and show', () => {
  let filled: FilledLedger;
  beforeEach(async () => (filled = await FilledLedger.open()));
  afterEach(() => filled.close());

  const open = inProcess();
  const run = (...args) => steward(filled.file, args);

  it('shows the difference of a refused save, of an earlier revision and of a restore', async () => {
    await savePrompt(filled.operator, 'scope', 'Docs only.', 0);
    await savePrompt(filled.operator, 'scope', 'Docs and tests.', 1);
    const file = path.join(filled.directory, 'scope.md');
    writeFileSync(file, 'Mine.');
    const [refused, earlier] = await Promise.all([
      run('prompts', 'save', 'scope', file, '--base', '1'),
      run('prompts', 'show', '--revision', '1'),
    ]);
    assert.match(refused.stderr, /-Docs only\.\n +\+Docs and tests\..*Nothing was saved/s);
    assert.match(earlier.stdout, /-Docs and tests\.\n +\+Docs only\./);
    assert.match((await run('prompts', 'restore', '1')).stdout, /\+Docs only\..*Saved as revision 3/s);
  });

  it('shows when a ticket was asked for, and a note whole', async () => {
    const { id } = await filled.ticket(1, 'Typo', { at: '2020-06-15T12:00:00Z' });
    await filled.work(id, { state: 'blocked' });
    await retryTicket(filled.operator, id, `${'Try again. '.repeat(60)}\nThe end.`);
    const { stdout } = await run('show', id);
    assert.match(stdout, /Timeline\n {2}2020-06-1\d \S+ {2}Asked by owner/);
    assert.match(stdout, /Retried by the operator: (Try again\. ){60}\n {20,}The end\./);
  });

  it("shows what went wrong with a ticket's thread", async () => {
    const stage = await open();
    const { id } = await stage.request();
    stage.github.rename('acme/handbook');
    await stage.until(async () => (await stage.steward.ticket(id)).skipped.length > 0);

    assert.match((await steward(stage.steward.file, ['show', id])).stdout, /Skipped .*is now acme\/handbook/);
  });
});
